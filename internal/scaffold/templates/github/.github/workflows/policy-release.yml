# Releases each merge, as the artifacts policy-release and policy-release-packages.
# To roll back, run this by hand and name an earlier commit. Its packages install over all that were made before.
name: Policy release

on:
  push:
    branches: ["**"] # the job runs for the default branch alone, whatever its name
  workflow_dispatch:
    inputs:
      commit:
        description: The commit to roll back to. Leave it empty for the latest.
        required: false

permissions: {}

jobs:
  release:
    if: github.event_name == 'workflow_dispatch' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    concurrency: policy-release # the release that is made last wins, so they take turns
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      # Only what the default branch has been was reviewed. The inner commits of a merged branch were not.
      - id: chosen
        name: Choose the commit
        shell: bash
        env:
          COMMIT: ${{ inputs.commit }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          if [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; then
            echo "::error::Run this workflow from the default branch, and name the commit in its input."
            exit 1
          fi
          commit=$(git rev-parse --verify --quiet --end-of-options "${COMMIT:-HEAD}^{commit}") || commit=none
          if ! git rev-list --first-parent HEAD | grep -x "$commit" >/dev/null; then
            echo "::error::The default branch was never at that commit. Take one from git log --first-parent."
            exit 1
          fi
          git checkout --quiet --detach "$commit"
          echo "commit=$commit" >>"$GITHUB_OUTPUT"

      - id: ccfleet
        uses: ccfleet/ccfleet@@RELEASE@ # pin this to a commit that you have reviewed
        with:
          directory: @INPUT@
          base: ${{ inputs.commit && github.sha }} # a rollback's summary shows what it undoes
          revision: ${{ steps.chosen.outputs.commit }}
          # Leave out the machines that you do not have.
          platforms: linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
          package: true
          artifact: policy-release

      # Add your own step here, to send the directory steps.ccfleet.outputs.packages to your apt repository or MDM.
