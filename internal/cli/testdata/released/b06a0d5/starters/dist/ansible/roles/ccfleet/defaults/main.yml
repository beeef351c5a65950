---
# The profile to install: one that has "ansible" among its targets. Required.
ccfleet_profile: ""

# The programs of a build that was compiled with --programs. Set it if you move the role out of the build.
ccfleet_programs_dir: "{{ role_path | dirname | dirname | dirname }}/_programs"

# For a build without them: the ccfleet-guard binary, on the controller, built for the host. A policy with a guard
# is not installed without it, unless the host has one already.
ccfleet_guard_src: ""
# If set, the guard must have this SHA-256.
ccfleet_guard_sha256: ""

# Install below this directory instead of /. `ccfleet verify --root` takes the same one.
ccfleet_prefix: ""

# "absent" removes what the role installed. "unchanged" leaves the host as it is, to collect results only.
ccfleet_state: present

# A directory on the controller. Each host's `ccfleet verify` result is written there as HOST.json, for `ccfleet status`.
ccfleet_results_dir: ""

# Accounts whose ~/.claude/settings.json gets the profile's user snippet.
ccfleet_users: []
# For a build without programs: the ccfleet binary that merges it, on the controller, built for the host.
ccfleet_cli_src: ""

# A profile with isolation { external = ... } is installed only where this is true.
ccfleet_host_is_isolated: false

# What the client's sandbox needs on Linux. Packages cannot go below a prefix.
ccfleet_sandbox_packages: [bubblewrap, socat]
ccfleet_install_packages: "{{ not ccfleet_prefix }}"
# Where AppArmor keeps bubblewrap from making namespaces, as on Ubuntu 24.04, install a profile that lets it.
ccfleet_apparmor: true

# Start a new guard once before it replaces the old one. A tree below a prefix may be for another processor.
ccfleet_guard_test: "{{ not ccfleet_prefix }}"

# "Linux" or "Darwin": whose paths to use.
ccfleet_system: "{{ ansible_facts.system }}"
# "amd64" or "arm64": whose programs to install.
ccfleet_arch: "{{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(ansible_facts.architecture, ansible_facts.architecture) }}"
