repos:
  - repo: https://github.com/ccfleet/ccfleet
    rev: main # pin this: pre-commit autoupdate --freeze
    hooks:
      - id: ccfleet-fmt
      - id: ccfleet-validate
