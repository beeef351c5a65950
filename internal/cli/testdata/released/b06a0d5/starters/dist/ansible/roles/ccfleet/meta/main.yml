---
galaxy_info:
  role_name: ccfleet
  author: ccfleet
  description: Installs a compiled Claude Code policy on Linux and macOS
  license: MIT
  min_ansible_version: "2.14"
dependencies: []
