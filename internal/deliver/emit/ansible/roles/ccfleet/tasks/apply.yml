---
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
    path: "{{ __ccfleet_paths.get(item, ccfleet_prefix ~ '/' ~ item) }}"
    state: absent
  loop: "{{ __ccfleet_unwanted }}"

- name: Remove the AppArmor profile of an earlier build
  ansible.builtin.import_tasks: apparmor.yml
  vars:
    __ccfleet_apparmor_state: absent
  when: not __ccfleet_build.needs_sandbox

- name: Strike it from the receipt
  ansible.builtin.lineinfile:
    path: "{{ __ccfleet_receipt }}"
    line: "{{ item }}"
    state: absent
  loop: "{{ __ccfleet_unwanted }}"
  when: __ccfleet_present

- name: Remove the receipt
  ansible.builtin.file:
    path: "{{ __ccfleet_receipt }}"
    state: absent
  when: not __ccfleet_present

- name: Put back the files that those had replaced
  ansible.builtin.command:
    argv: [sh, -es, "{{ ccfleet_prefix }}/opt/ccfleet", "{{ __ccfleet_policy_dir }}"]
    stdin: |
      {{ lookup('ansible.builtin.file', '_keep.sh') }}
      ccfleet_restore "$@"
  register: __ccfleet_restored
  changed_when: __ccfleet_restored.stdout | length > 0
  when: __ccfleet_unwanted | length > 0

- name: Remove the directories that this leaves empty
  ansible.builtin.command:
    argv:
      - "{{ ansible_facts.python.executable }}"
      - -c
      - |
        import json, os, sys
        named, removed = json.load(sys.stdin)
        for entry in removed:
            path = os.path.dirname(named.get(entry, sys.argv[1] + "/" + entry))
            while path not in sys.argv[2:] and os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path):
                os.rmdir(path)
                print("Removed")
                path = os.path.dirname(path)
      - "{{ ccfleet_prefix }}"
      - "{{ ccfleet_prefix }}/opt"
      - "{{ __ccfleet_policy_dir | dirname }}"
    stdin: "{{ [__ccfleet_paths, __ccfleet_unwanted] | to_json }}"
  register: __ccfleet_emptied
  changed_when: __ccfleet_emptied.stdout | length > 0
  when: __ccfleet_unwanted | length > 0

- name: Merge the user snippet
  ansible.builtin.include_tasks: users.yml
  when: __ccfleet_accounts | length > 0
