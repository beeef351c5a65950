# Written by ccfleet. Installs Claude Code's managed settings on Linux and macOS:
#
#   ansible-playbook -i inventory playbook.yml -e ccfleet_profile=team
#
# roles/ccfleet/defaults/main.yml describes every variable. Set them per host or group in your inventory.
---
- name: Install the Claude Code policy
  hosts: "{{ ccfleet_hosts | default('all') }}"
  serial: "{{ ccfleet_serial | default('100%') }}"
  max_fail_percentage: "{{ ccfleet_max_fail_percentage | default(100) }}"
  gather_facts: false
  become: "{{ not ccfleet_prefix | default('') }}"
  roles:
    - ccfleet
