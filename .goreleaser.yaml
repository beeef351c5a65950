version: 2
project_name: ccfleet
dist: release

before:
  hooks:
    - npm ci --prefix editors/vscode --ignore-scripts
    - npm run --prefix editors/vscode package -- {{ .Version }}

builds:
  - &build
    id: ccfleet
    main: ./cmd/ccfleet
    binary: ccfleet
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: install -D "{{ .Path }}" "release/programs/{{ .Os }}-{{ .Arch }}/{{ .Name }}"
  - <<: *build
    id: ccfleet-guard
    main: ./cmd/ccfleet-guard
    binary: ccfleet-guard

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/**/*, docs/*]
  # The directory that compile --programs takes.
  - id: programs
    meta: true
    formats: [tar.gz]
    name_template: "{{ .ProjectName }}_{{ .Version }}_programs"
    files:
      - { src: release/programs, dst: programs }

nfpms:
  - formats: [deb]
    description: Compiler and shell guard for Claude Code fleet policy
    maintainer: The ccfleet authors <ccfleet@example.com>
    license: MIT
    section: admin
    # Compiled policies start the guard by this path.
    bindir: /opt/ccfleet/bin
    contents:
      - { type: symlink, src: /opt/ccfleet/bin/ccfleet, dst: /usr/bin/ccfleet }
      - { type: symlink, src: /opt/ccfleet/bin/ccfleet-guard, dst: /usr/bin/ccfleet-guard }
      - { src: LICENSE, dst: /usr/share/doc/ccfleet/copyright }

checksum:
  name_template: checksums.txt
  extra_files: [{ glob: editors/vscode/ccfleet.vsix }]

release:
  draft: true
  extra_files: [{ glob: editors/vscode/ccfleet.vsix }]
