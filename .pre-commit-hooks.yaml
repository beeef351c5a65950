# Both hooks read the directory "profiles". Name another in args.
- id: ccfleet-fmt
  name: ccfleet fmt
  entry: ccfleet fmt
  language: golang
  files: \.hcl$
  pass_filenames: false
- id: ccfleet-validate
  name: ccfleet validate
  entry: ccfleet validate
  language: golang
  files: \.hcl$
  pass_filenames: false
