# Runs a task in the container of profiles/ci.hcl, and keeps the changes as a patch for a person to review.
name: Agent

on:
  workflow_dispatch:
    inputs:
      task:
        description: What to do
        required: true

permissions: {}

jobs:
  agent:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false # the agent can read the workspace
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false

      - name: Compile the policy, outside the workspace
        env:
          CGO_ENABLED: "0"
        run: |
          go install github.com/ccfleet/ccfleet/cmd/...@main # pin this to a commit that you have reviewed
          ccfleet compile --profile ci -o "$RUNNER_TEMP/dist"
          cp "$(command -v ccfleet-guard)" "$RUNNER_TEMP/dist/ci/container/"

      # git runs inside too: once the agent has had the workspace, nothing in it is to be trusted on the runner.
      - name: Run the task
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ inputs.task }}
        run: |
          "$RUNNER_TEMP/dist/ci/container/run" claude --print -- "$TASK"
          "$RUNNER_TEMP/dist/ci/container/run" sh -c 'git add --all && git diff --cached --binary' >"$RUNNER_TEMP/changes.patch"

      - uses: actions/upload-artifact@v4
        with:
          name: changes
          path: ${{ runner.temp }}/changes.patch
