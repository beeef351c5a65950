# Nothing here changes the host, so it runs with --check too.
---
- name: Hold the host to its stamp
  ansible.builtin.command:
    argv: >-
      {{ [__ccfleet_paths.ccfleet, 'verify', '--format=json', '--host=' ~ inventory_hostname, '--root=' ~ (ccfleet_prefix or '/'),
          '--system=' ~ ('macos' if ccfleet_system == 'Darwin' else 'linux')] }}
  register: __ccfleet_verified
  changed_when: false
  failed_when: false
  check_mode: false

- name: Keep the result on the controller
  delegate_to: localhost
  become: false
  check_mode: false
  vars:
    ansible_become: false
    __ccfleet_result: "{{ ccfleet_results_dir }}/{{ inventory_hostname | replace('/', '_') }}.json"
    __ccfleet_answered: "{{ __ccfleet_verified.stdout | default('') is search('.compliant.:') }}"
  block:
    - name: Make the directory for results
      ansible.builtin.file:
        path: "{{ ccfleet_results_dir }}"
        state: directory
      changed_when: false

    - name: Write the result
      ansible.builtin.copy:
        content: "{{ __ccfleet_verified.stdout }}\n"
        dest: "{{ __ccfleet_result }}"
      diff: false
      changed_when: false
      when: __ccfleet_answered

    # An earlier result would go on speaking for the host.
    - name: Remove the result of a host where ccfleet does not run
      ansible.builtin.file:
        path: "{{ __ccfleet_result }}"
        state: absent
      changed_when: false
      when: not __ccfleet_answered

    - name: Name that host
      ansible.builtin.debug:
        msg: "No result from {{ inventory_hostname }}: {{ __ccfleet_verified.stderr or __ccfleet_verified.msg }}"
      when: not __ccfleet_answered
