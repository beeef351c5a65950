---
- name: Let bubblewrap make namespaces only while the policy needs it
  ansible.builtin.command:
    argv: [sh, -es, "{{ __ccfleet_apparmor_state }}", "{{ ccfleet_prefix }}"]
    stdin: |
      {{ lookup('ansible.builtin.file', '_apparmor.sh') }}
      ccfleet_apparmor "$1" "$2"
  register: __ccfleet_apparmor
  changed_when: __ccfleet_apparmor.stdout | length > 0
  when: ccfleet_system == 'Linux' and ccfleet_apparmor | bool
