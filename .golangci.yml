version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [bodyclose, errorlint, lll, misspell, nilerr, revive, unconvert, unparam]
  settings:
    lll: {line-length: 140, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
