---
# The profile to install: one that has "ansible" among its targets. Required.
ccfleet_profile: ""

# The ccfleet-guard binary, on the controller, built for the host. A policy with a guard is not
# installed without it, unless the host has one already.
ccfleet_guard_src: ""
# If set, the guard must have this SHA-256.
ccfleet_guard_sha256: ""

# Install below this directory instead of /. `ccfleet verify --root` takes the same one.
ccfleet_prefix: ""

# "absent" removes what the role installed.
ccfleet_state: present

# Accounts whose ~/.claude/settings.json gets the profile's user snippet.
ccfleet_users: []
# The ccfleet binary that merges it, on the controller, built for the host.
ccfleet_cli_src: ""

# A profile with isolation { external = ... } is installed only where this is true.
ccfleet_host_is_isolated: false

# What the client's sandbox needs on Linux. Packages cannot go below a prefix.
ccfleet_sandbox_packages: [bubblewrap, socat]
ccfleet_install_packages: "{{ not ccfleet_prefix }}"

# Start a new guard once before it replaces the old one. A tree below a prefix may be for another processor.
ccfleet_guard_test: "{{ not ccfleet_prefix }}"

# "Linux" or "Darwin": whose paths to use.
ccfleet_system: "{{ ansible_facts.system }}"
