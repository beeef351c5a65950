# Nothing here changes the host, so a run that fails here leaves the earlier build whole.
---
- name: Require programs for this processor
  ansible.builtin.assert:
    that: __ccfleet_programs | length > 0
    fail_msg: The build has programs for {{ ccfleet_system }}, but none for {{ ccfleet_arch }}. Add them, and compile again.
    quiet: true
  when: __ccfleet_build.programs | length > 0

- name: Check the digests of the build
  ansible.builtin.command:
    argv:
      - "{{ ansible_playbook_python }}"
      - -c
      - |
        import hashlib, json, os, sys
        for directory, digests in zip(sys.argv[1:], json.load(sys.stdin)):
            for name, digest in digests.items():
                path = os.path.join(directory, name)
                if not os.path.isfile(path) or hashlib.sha256(open(path, "rb").read()).hexdigest() != digest:
                    sys.exit(path + " is not what ccfleet wrote. Change the profile and compile again.")
      - "{{ __ccfleet_files }}"
      - "{{ ccfleet_programs_dir }}"
    stdin: "{{ [__ccfleet_build.sha256, __ccfleet_programs | items2dict(key_name='source', value_name='sha256')] | to_json }}"
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
  changed_when: false
  check_mode: false

- name: Keep a policy that relies on isolation off other hosts
  ansible.builtin.assert:
    that: ccfleet_host_is_isolated | bool
    fail_msg: >-
      The profile {{ ccfleet_profile }} relies on isolation that nothing here enforces.
      Set ccfleet_host_is_isolated to true for the hosts that have it.
    quiet: true
  when: __ccfleet_build.needs_isolation

- name: Look for the guard on the controller
  ansible.builtin.stat:
    path: "{{ lookup('ansible.builtin.first_found', [__ccfleet_guard_src], skip=true) or __ccfleet_guard_src }}"
    follow: true
    checksum_algorithm: sha256
    get_mime: false
    get_attributes: false
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
  register: __ccfleet_guard_to_copy
  when: __ccfleet_copies_guard

- name: Look for the guard on the host
  ansible.builtin.stat:
    path: "{{ __ccfleet_paths['ccfleet-guard'] }}"
    follow: true
    checksum_algorithm: sha256
    get_mime: false
    get_attributes: false
  register: __ccfleet_guard_on_host
  when: __ccfleet_build.needs_guard and not __ccfleet_copies_guard

- name: Require the guard
  ansible.builtin.assert:
    that:
      - __ccfleet_guard.isreg | default(false) and __ccfleet_guard.size > 0
      - __ccfleet_copies_guard or __ccfleet_guard.xoth
      - not ccfleet_guard_sha256 or __ccfleet_guard.checksum == ccfleet_guard_sha256 | lower
    fail_msg: >-
      The profile {{ ccfleet_profile }} blocks every shell command without its guard.
      Compile with --programs, or set ccfleet_guard_src to a ccfleet-guard binary on the controller{{ ' that has the SHA-256 in ccfleet_guard_sha256' if ccfleet_guard_sha256 else '' }}.
    quiet: true
  vars:
    __ccfleet_guard: "{{ (__ccfleet_guard_to_copy if __ccfleet_copies_guard else __ccfleet_guard_on_host).stat }}"
  when: __ccfleet_build.needs_guard

- name: Look for ccfleet on the host
  ansible.builtin.stat:
    path: "{{ __ccfleet_paths.ccfleet }}"
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __ccfleet_cli_on_host
  when: __ccfleet_accounts | length > 0

- name: Require ccfleet, which merges the user snippet
  ansible.builtin.assert:
    that: __ccfleet_cli_src | length > 0 or __ccfleet_cli_on_host.stat.exists
    fail_msg: ccfleet_users needs ccfleet on the host. Compile with --programs, or set ccfleet_cli_src to a ccfleet binary on the controller.
    quiet: true
  when: __ccfleet_accounts | length > 0
