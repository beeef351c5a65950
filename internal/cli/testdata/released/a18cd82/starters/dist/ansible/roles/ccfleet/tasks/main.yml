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
      holds: "{{ ccfleet_state in ['present', 'absent'] }}"
      otherwise: ccfleet_state must be present or absent.
    - name: profile
      holds: "{{ not __ccfleet_present or (ccfleet_profile | string is match('[a-z0-9][a-z0-9_-]*$') and (__ccfleet_files ~ '/build.json') is file) }}"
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

- name: Look for an earlier run's receipt
  ansible.builtin.stat:
    path: "{{ __ccfleet_receipt }}"
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __ccfleet_receipt_on_host

- name: Read what an earlier run installed
  ansible.builtin.slurp:
    src: "{{ __ccfleet_receipt }}"
  register: __ccfleet_receipt_read
  when: __ccfleet_receipt_on_host.stat.exists

- name: Check the build and the host
  ansible.builtin.import_tasks: check.yml
  when: __ccfleet_present

- name: Install the build
  when: __ccfleet_present
  module_defaults:
    ansible.builtin.copy: &owner
      owner: "{{ '0' if __ccfleet_is_root else omit }}"
      group: "{{ '0' if __ccfleet_is_root else omit }}"
    ansible.builtin.file: *owner
  block:
    - name: Install the files
      ansible.builtin.import_tasks: install.yml

- name: Remove what an earlier build left
  ansible.builtin.file:
    path: "{{ __ccfleet_paths[item] }}"
    state: absent
  loop: "{{ __ccfleet_paths | select('in', __ccfleet_recorded) | reject('in', __ccfleet_wanted) | list }}"

- name: Strike it from the receipt
  ansible.builtin.lineinfile:
    path: "{{ __ccfleet_receipt }}"
    line: "{{ item }}"
    state: absent
  loop: "{{ __ccfleet_recorded | reject('in', __ccfleet_wanted) | list }}"
  when: __ccfleet_present

- name: Remove the receipt
  ansible.builtin.file:
    path: "{{ __ccfleet_receipt }}"
    state: absent
  when: not __ccfleet_present

- name: Merge the user snippet
  ansible.builtin.include_tasks: users.yml
  when: __ccfleet_accounts | length > 0
