# What the policy needs comes before the policy. copy renames each file into place, and with src it runs no template.
---
- name: Install what the sandbox needs
  ansible.builtin.import_tasks: packages.yml
  when: __ccfleet_build.needs_sandbox and ccfleet_install_packages | bool

- name: Install the AppArmor profile that the sandbox needs
  ansible.builtin.import_tasks: apparmor.yml
  vars:
    __ccfleet_apparmor_state: present
  when: __ccfleet_build.needs_sandbox

- name: Make the directories
  ansible.builtin.file:
    path: "{{ ccfleet_prefix }}/{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ (__ccfleet_build.directories + (['opt/ccfleet', 'opt/ccfleet/bin'] if __ccfleet_copies_guard or __ccfleet_cli_src else [])) | unique }}"

- name: Keep the files that are somebody else's
  ansible.builtin.command:
    argv: "{{ ['sh', '-es', ccfleet_prefix, __ccfleet_managed] + __ccfleet_new }}"
    stdin: |
      {{ lookup('ansible.builtin.file', '_keep.sh') }}
      ccfleet_keep "$@"
  register: __ccfleet_kept
  changed_when: __ccfleet_kept.stdout | length > 0
  when: __ccfleet_new | length > 0

- name: Install the guard
  ansible.builtin.copy:
    src: "{{ __ccfleet_guard_to_copy.stat.path }}"
    dest: "{{ __ccfleet_paths['ccfleet-guard'] }}"
    mode: "0755"
    validate: "{{ __ccfleet_trial if ccfleet_guard_test | bool else omit }}"
  vars:
    # Ansible's temporary directory may forbid programs, so a copy is started from where the guard will run.
    __ccfleet_trial: >-
      sh -c 'install -m 0755 "$0" "$1" && "$1" --version; status=$?; rm -f "$1"; exit $status'
      "%s" {{ (__ccfleet_bin_dir ~ '/.ccfleet-guard.trial') | quote | replace('%', '%%') }}
  diff: false
  when: __ccfleet_copies_guard

# It comes early, so that the run after a failed one does not take these files for somebody else's.
- name: Write the receipt
  ansible.builtin.copy:
    content: "{{ (__ccfleet_recorded + __ccfleet_wanted) | unique | sort | join('\n') }}\n"
    dest: "{{ __ccfleet_receipt }}"
    mode: "0644"

- name: Install ccfleet
  ansible.builtin.copy:
    src: "{{ __ccfleet_cli_src }}"
    dest: "{{ __ccfleet_paths.ccfleet }}"
    mode: "0755"
  diff: false
  when: __ccfleet_cli_src | length > 0

- name: Install the profile's files, then the policy, then the stamp
  ansible.builtin.copy:
    src: "{{ __ccfleet_files }}/{{ item.source }}"
    dest: "{{ __ccfleet_paths.get(item.entry, ccfleet_prefix ~ '/' ~ item.entry) }}"
    mode: "{{ item.mode }}"
  loop: "{{ __ccfleet_build.files }}"
  loop_control:
    label: "{{ item.entry }}"
