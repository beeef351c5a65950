# Acme's values for library/tools.hcl.

locals {
  mirrors  = { npm = "npm.acme.example", pypi = "pypi.acme.example", go = "goproxy.acme.example" }
  git_host = "git.acme.example"
}
