---
- name: Find each account's home
  ansible.builtin.command:
    argv:
      - "{{ ansible_facts.python.executable }}"
      - -c
      - |
        import os, pwd, sys
        try:
            home = sys.argv[1] + pwd.getpwnam(sys.argv[2]).pw_dir
        except KeyError:
            sys.exit()
        if os.path.isdir(home):
            print(home)
      - "{{ ccfleet_prefix }}"
      - "{{ item }}"
  loop: "{{ __ccfleet_accounts }}"
  register: __ccfleet_homes
  changed_when: false
  check_mode: false

- name: Name the accounts that have no home on this host
  ansible.builtin.debug:
    msg: "Skipping {{ item }}: no such account, or no home directory."
  loop: "{{ __ccfleet_homes.results | rejectattr('stdout') | map(attribute='item') | list }}"

# As root, merge-user takes the rights of the home's owner first, so a link there leads nowhere that they could not go.
- name: Merge the snippet into each account's settings
  ansible.builtin.command:
    argv: >-
      {{ [__ccfleet_paths.ccfleet, 'merge-user', '-', '--format=json', '--into=' ~ item.stdout ~ '/.claude/settings.json']
         + (['--dry-run'] if ansible_check_mode else []) }}
    stdin: "{{ lookup('ansible.builtin.file', __ccfleet_files ~ '/' ~ __ccfleet_build.snippet) | string }}"
  loop: "{{ __ccfleet_homes.results | selectattr('stdout') | list }}"
  loop_control:
    label: "{{ item.item }}"
  register: __ccfleet_merge
  changed_when: __ccfleet_merge.rc == 0 and (__ccfleet_merge.stdout | from_json).changed
  check_mode: false
  when: not ansible_check_mode or __ccfleet_cli_on_host.stat.exists
