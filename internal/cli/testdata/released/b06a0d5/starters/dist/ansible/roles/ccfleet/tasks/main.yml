---
- name: Learn the system and the account
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", platform, user, python, pkg_mgr]

- name: Check the variables
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.otherwise }}"
    quiet: true
  loop:
    - name: state
      holds: "{{ ccfleet_state in ['present', 'absent', 'unchanged'] }}"
      otherwise: ccfleet_state must be present, absent or unchanged.
    - name: profile
      holds: "{{ not __ccfleet_present or (ccfleet_profile | string is match('[a-z0-9][a-z0-9._-]*$') and (__ccfleet_files ~ '/build.json') is file) }}"
      otherwise: Set ccfleet_profile to a profile that has "ansible" among its targets. Each has a directory in {{ role_path }}/files.
    - name: system
      holds: "{{ ccfleet_system in ['Linux', 'Darwin'] }}"
      otherwise: The role is for Linux and macOS. For Windows, compile the windows target.
    - name: prefix
      holds: "{{ not ccfleet_prefix or ccfleet_prefix is match('/') }}"
      otherwise: ccfleet_prefix must be an absolute path.
    - name: account
      holds: "{{ __ccfleet_is_root or ccfleet_prefix | length > 0 }}"
      otherwise: The role must run as root. Set become to true.
  loop_control:
    label: "{{ item.name }}"

- name: Bring the host to that state
  ansible.builtin.import_tasks: apply.yml
  when: ccfleet_state != 'unchanged'

- name: Collect what verify finds
  ansible.builtin.include_tasks: collect.yml
  when: ccfleet_results_dir | length > 0
