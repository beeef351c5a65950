---
__ccfleet_files: "{{ role_path }}/files/{{ ccfleet_profile }}"
__ccfleet_present: "{{ ccfleet_state == 'present' }}"
__ccfleet_build: >-
  {{ lookup('ansible.builtin.file', __ccfleet_files ~ '/build.json') | from_json
     if __ccfleet_present else {'sha256': {}, 'needs_guard': false} }}

__ccfleet_policy_dir: "{{ ccfleet_prefix }}{{ '/Library/Application Support/ClaudeCode' if ccfleet_system == 'Darwin' else '/etc/claude-code' }}"
__ccfleet_bin_dir: "{{ ccfleet_prefix }}/opt/ccfleet/bin"

# Everything that the role can install, in the order of removal: a policy without its guard blocks every command.
__ccfleet_paths:
  managed-settings.json: "{{ __ccfleet_policy_dir }}/managed-settings.json"
  managed-mcp.json: "{{ __ccfleet_policy_dir }}/managed-mcp.json"
  ccfleet-guard: "{{ __ccfleet_bin_dir }}/ccfleet-guard"
  ccfleet: "{{ __ccfleet_bin_dir }}/ccfleet"

# The receipt names what ccfleet put on the host. Nothing else is ever removed.
__ccfleet_receipt: "{{ __ccfleet_policy_dir }}/.ccfleet-installed"
__ccfleet_recorded: "{{ (__ccfleet_receipt_read.content | default('') | b64decode).split() | select('in', __ccfleet_paths) | list }}"

__ccfleet_policy_files: "{{ ['managed-mcp.json', 'managed-settings.json'] | select('in', __ccfleet_build.sha256) | list }}"
__ccfleet_copies_guard: "{{ __ccfleet_build.needs_guard and ccfleet_guard_src | length > 0 }}"
__ccfleet_accounts: "{{ ([ccfleet_users] | flatten) if 'user-settings.json' in __ccfleet_build.sha256 else [] }}"
__ccfleet_wanted: >-
  {{ __ccfleet_policy_files
     + (['ccfleet-guard'] if __ccfleet_build.needs_guard and (ccfleet_guard_src or 'ccfleet-guard' in __ccfleet_recorded) else [])
     + (['ccfleet'] if __ccfleet_present and (ccfleet_cli_src or 'ccfleet' in __ccfleet_recorded) else []) }}

# Below a prefix the role also works without root, and the files are then the caller's.
__ccfleet_is_root: "{{ ansible_facts.effective_user_id == 0 }}"
