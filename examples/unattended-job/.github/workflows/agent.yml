# For an application's repository. Runs a task in the container of the profile ci, from the policy repository's latest
# release, and keeps the changes as a patch for a person to review. The profiles/ beside .github/ stand for that policy.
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

      # A pull request's run can have the same workflow and branch name, so the event counts too.
      - name: Fetch the latest release, outside the workspace
        shell: bash
        env:
          GH_REPO: example-corp/policy
          GH_TOKEN: ${{ secrets.POLICY_TOKEN }} # it needs only to read that repository's Actions
          BRANCH: main
        run: |
          release=$(gh run list --workflow policy-release.yml --branch "$BRANCH" --status success --json databaseId,event,updatedAt |
            jq -e 'map(select(.event == "push" or .event == "workflow_dispatch")) | max_by(.updatedAt).databaseId')
          gh run download "$release" --name policy-release --dir "$RUNNER_TEMP"
          tar -C "$RUNNER_TEMP" -xzf "$RUNNER_TEMP/dist.tar.gz"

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
