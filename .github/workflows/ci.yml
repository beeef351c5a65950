name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true # go.mod names the oldest patch release
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu keeps bubblewrap from making the user namespaces that the jail needs.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The isolation tests make network namespaces and a base image, which takes root.
      - run: sudo env "PATH=$PATH" .ci/run
