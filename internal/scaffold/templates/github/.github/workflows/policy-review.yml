# Checks each pull request, comments with what it lets the agent do, and fails if it may loosen the policy.
name: Policy review

on:
  pull_request:
  merge_group:

permissions: {}

# An older run must not overwrite a newer run's comment.
concurrency:
  group: policy-review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  policy:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the base is read from git
          persist-credentials: false
      - uses: ccfleet/ccfleet@@RELEASE@ # pin this to a commit that you have reviewed
        with:
          directory: @INPUT@
          fail-on: looser
