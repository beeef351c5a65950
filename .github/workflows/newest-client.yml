name: Newest client

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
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
      - run: sudo env "PATH=$PATH" .ci/run true
      # Naming the shell turns on pipefail. Indented text is shown as it is.
      - shell: bash
        run: sudo env "PATH=$PATH" .ci/run .ci/newest-client | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
