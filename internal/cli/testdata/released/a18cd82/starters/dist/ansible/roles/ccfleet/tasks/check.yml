# Nothing here changes the host, so a run that fails here leaves the earlier build whole.
---
- name: Check the digests of the build
  ansible.builtin.assert:
    that: lookup('ansible.builtin.file', __ccfleet_files ~ '/' ~ item, rstrip=false) | hash('sha256') == __ccfleet_build.sha256[item]
    fail_msg: "{{ __ccfleet_files }}/{{ item }} is not what ccfleet wrote. Change the profile and compile again."
    quiet: true
  loop: "{{ __ccfleet_build.sha256 | list }}"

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
    path: "{{ lookup('ansible.builtin.first_found', [ccfleet_guard_src], skip=true) or ccfleet_guard_src }}"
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
      Set ccfleet_guard_src to a ccfleet-guard binary on the controller{{ ' that has the SHA-256 in ccfleet_guard_sha256' if ccfleet_guard_sha256 else '' }}.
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
    that: ccfleet_cli_src | length > 0 or __ccfleet_cli_on_host.stat.exists
    fail_msg: ccfleet_users needs ccfleet on the host. Set ccfleet_cli_src to a ccfleet binary on the controller.
    quiet: true
  when: __ccfleet_accounts | length > 0
