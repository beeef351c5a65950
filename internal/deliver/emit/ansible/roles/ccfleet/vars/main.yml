---
__ccfleet_files: "{{ role_path }}/files/{{ ccfleet_profile }}"
__ccfleet_present: "{{ ccfleet_state == 'present' }}"
__ccfleet_build: >-
  {{ (lookup('ansible.builtin.file', __ccfleet_files ~ '/build.json') | from_json)[ccfleet_system]
     if __ccfleet_present else {'files': [], 'programs': [], 'snippet': '', 'needs_guard': false, 'needs_sandbox': false} }}

__ccfleet_managed: "{{ 'Library/Application Support/ClaudeCode' if ccfleet_system == 'Darwin' else 'etc/claude-code' }}"
__ccfleet_policy_dir: "{{ ccfleet_prefix }}/{{ __ccfleet_managed }}"
__ccfleet_bin_dir: "{{ ccfleet_prefix }}/opt/ccfleet/bin"

# The receipt names what ccfleet put on the host. Nothing else is ever removed. It has these by name, and all else
# by its path below the root. They are in the order of removal: a policy without its guard blocks every command.
__ccfleet_paths:
  managed-settings.json: "{{ __ccfleet_policy_dir }}/managed-settings.json"
  managed-mcp.json: "{{ __ccfleet_policy_dir }}/managed-mcp.json"
  ccfleet-guard: "{{ __ccfleet_bin_dir }}/ccfleet-guard"
  ccfleet: "{{ __ccfleet_bin_dir }}/ccfleet"
__ccfleet_receipt: "{{ __ccfleet_policy_dir }}/.ccfleet-installed"
__ccfleet_receipt_lines: "{{ (__ccfleet_receipt_read.content | default('') | b64decode).splitlines() }}"
__ccfleet_recorded: >-
  {{ __ccfleet_paths | select('in', __ccfleet_receipt_lines) | list
     + __ccfleet_receipt_lines | select('match', '(opt/ccfleet|' ~ __ccfleet_managed ~ ')/.') | reject('search', '/[.][.](/|$)') | list }}

# The build's programs for this host come before those that the variables name, since its stamp has their digests.
__ccfleet_programs: "{{ __ccfleet_build.programs | selectattr('arch', 'eq', ccfleet_arch) | list }}"
__ccfleet_built: "{{ __ccfleet_programs | items2dict(key_name='name', value_name='source') }}"
__ccfleet_guard_src: "{{ ccfleet_programs_dir ~ '/' ~ __ccfleet_built['ccfleet-guard'] if 'ccfleet-guard' in __ccfleet_built else ccfleet_guard_src }}"
__ccfleet_cli_src: "{{ ccfleet_programs_dir ~ '/' ~ __ccfleet_built.ccfleet if 'ccfleet' in __ccfleet_built else ccfleet_cli_src }}"

__ccfleet_copies_guard: "{{ 'ccfleet-guard' in __ccfleet_built or __ccfleet_build.needs_guard and ccfleet_guard_src | length > 0 }}"
__ccfleet_accounts: "{{ ([ccfleet_users] | flatten) if __ccfleet_build.snippet else [] }}"
__ccfleet_wanted: >-
  {{ __ccfleet_build.files | map(attribute='entry') | list
     + (['ccfleet-guard'] if __ccfleet_copies_guard or __ccfleet_build.needs_guard and 'ccfleet-guard' in __ccfleet_recorded else [])
     + (['ccfleet'] if __ccfleet_present and (__ccfleet_cli_src or 'ccfleet' in __ccfleet_recorded) else []) }}
# These are the paths, below the root, of the wanted files that the receipt lacks.
__ccfleet_new: >-
  {{ __ccfleet_wanted | reject('in', __ccfleet_recorded) | map('regex_replace', '^(?=managed-)', __ccfleet_managed ~ '/')
     | map('regex_replace', '^(?=ccfleet)', 'opt/ccfleet/bin/') | list }}
__ccfleet_unwanted: "{{ __ccfleet_recorded | reject('in', __ccfleet_wanted) | list }}"

# Below a prefix the role also works without root, and the files are then the caller's.
__ccfleet_is_root: "{{ ansible_facts.effective_user_id == 0 }}"
