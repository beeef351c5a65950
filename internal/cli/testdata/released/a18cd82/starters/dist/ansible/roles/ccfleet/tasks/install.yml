# What the policy needs comes before the policy. copy renames each file into place, and with src it runs no template.
---
- name: Install what the sandbox needs
  ansible.builtin.package:
    name: "{{ ccfleet_sandbox_packages }}"
    state: present
  when: __ccfleet_build.needs_sandbox and ccfleet_system == 'Linux' and ccfleet_install_packages | bool

- name: Make the directories
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ [__ccfleet_policy_dir] + ([__ccfleet_bin_dir | dirname, __ccfleet_bin_dir] if __ccfleet_copies_guard or ccfleet_cli_src else []) }}"

- name: Install the guard
  ansible.builtin.copy:
    src: "{{ __ccfleet_guard_to_copy.stat.path }}"
    dest: "{{ __ccfleet_paths['ccfleet-guard'] }}"
    mode: "0755"
    validate: "{{ '%s --version' if ccfleet_guard_test | bool else omit }}"
  diff: false
  when: __ccfleet_copies_guard

- name: Install ccfleet
  ansible.builtin.copy:
    src: "{{ ccfleet_cli_src }}"
    dest: "{{ __ccfleet_paths.ccfleet }}"
    mode: "0755"
  diff: false
  when: ccfleet_cli_src | length > 0

- name: Install the policy
  ansible.builtin.copy:
    src: "{{ __ccfleet_files }}/{{ item }}"
    dest: "{{ __ccfleet_paths[item] }}"
    mode: "0644"
    backup: "{{ item not in __ccfleet_recorded }}" # somebody else's file
  loop: "{{ __ccfleet_policy_files }}"

- name: Write the receipt
  ansible.builtin.copy:
    content: "{{ (__ccfleet_recorded + __ccfleet_wanted) | unique | sort | join('\n') }}\n"
    dest: "{{ __ccfleet_receipt }}"
    mode: "0644"
