# An exception expires without a commit. From 14 days before, it is a warning, which fails this run.
name: Policy expiry

on:
  schedule:
    - cron: "17 6 * * 1-5"
  workflow_dispatch:

permissions: {}

jobs:
  expiry:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ccfleet/ccfleet@@RELEASE@ # pin this to a commit that you have reviewed
        with:
          directory: @INPUT@
          strict: true
          artifact: ""
