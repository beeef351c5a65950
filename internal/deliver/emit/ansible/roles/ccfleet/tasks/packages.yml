# A new image has no lists for apt, and old lists name versions that are gone. Only a host that lacks a package fetches them.
---
- name: Ask dpkg for the sandbox's packages
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status} '] + [ccfleet_sandbox_packages] | flatten }}"
  register: __ccfleet_dpkg
  changed_when: __ccfleet_dpkg.rc != 0 or __ccfleet_dpkg.stdout.split() | unique != ['installed']
  failed_when: false
  check_mode: false
  when: ansible_facts.pkg_mgr == 'apt'

# One source that is down must not stop the play. If it matters, the next task says so.
- name: Refresh apt's lists
  ansible.builtin.command: apt-get update
  changed_when: true
  failed_when: false
  when: __ccfleet_dpkg is changed

# With --check the lists may still be empty, and the first task has reported the change.
- name: Install the sandbox's packages
  ansible.builtin.package:
    name: "{{ ccfleet_sandbox_packages }}"
    state: present
  when: not (ansible_check_mode and __ccfleet_dpkg is changed)
