name: Policy

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

# An older run must not overwrite a newer run's comment.
concurrency:
  group: policy-${{ github.ref }}
  cancel-in-progress: true

jobs:
  policy:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
      # With sarif: true, add these. A public repository needs only the first.
      # security-events: write
      # actions: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the base is read from git
          persist-credentials: false
      - uses: ccfleet/ccfleet@main # pin this to a commit that you have reviewed
        with:
          fail-on: looser
