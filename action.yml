name: ccfleet
description: Check, build and package Claude Code policy, and show what a pull request lets the agent do.
branding:
  icon: shield
  color: blue

inputs:
  directory:
    description: The policy's directory, from the top of the repository.
    default: profiles
  base:
    description: The revision to compare with. A pull request or a merge queue needs none.
    default: ""
  fail-on:
    description: Fail on such a change. One of looser (mixed and unclassified count too), any and never.
    default: never
  calls:
    description: Recorded calls, a file or a directory on each line. The diff then says whose work the change would have stopped.
    default: ""
  examples:
    description: Show the programs and subcommands of a few of those calls. Their arguments, paths and people are never shown.
    default: "true"
  strict:
    description: Fail on warnings too.
    default: "false"
  comment:
    description: "Keep the diff in one comment on the pull request. Needs pull-requests: write."
    default: "true"
  sarif:
    description: "Upload the findings to code scanning. Needs security-events: write, and in a private repository actions: read."
    default: "false"
  revision:
    description: What to name the build by in its stamps, such as its commit.
    default: ""
  platforms:
    description: Build the guard and ccfleet for these machines, and ship them. Write OS-ARCH for each, as in linux-amd64 darwin-arm64.
    default: ""
  programs:
    description: Instead, ship the programs in this directory, such as ones that you have signed.
    default: ""
  package:
    description: >-
      Make every package, and keep them in a second artifact, whose name ends in -packages. An artifact loses
      files' modes, so the build and each folder for macOS are then kept as a .tar.gz.
    default: "false"
  artifact:
    description: The name of the artifact that holds the build and the report, or empty for none.
    default: policy

outputs:
  direction:
    description: One of looser, mixed, unclassified, stricter and same, or empty if there was nothing to compare with.
    value: ${{ steps.review.outputs.direction }}
  dist:
    description: The directory of the build, or empty if the policy does not build.
    value: ${{ steps.review.outputs.dist }}
  packages:
    description: The directory of the packages, or empty if none were made.
    value: ${{ steps.review.outputs.packages }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        check-latest: true # go.mod names the oldest patch release
        cache: false

    - name: Build ccfleet
      shell: bash
      run: |
        go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/ccfleet-bin/" ./cmd/ccfleet
        echo "$RUNNER_TEMP/ccfleet-bin" >>"$GITHUB_PATH"

    # This step reads the pull request's files, so it gets no token. Inputs reach it as variables, never as script text.
    - id: review
      name: Compare, check and build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
      env:
        DIRECTORY: ${{ inputs.directory }}
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        FAIL_ON: ${{ inputs.fail-on }}
        STRICT: ${{ inputs.strict }}
        CALLS: ${{ inputs.calls }}
        EXAMPLES: ${{ inputs.examples }}
        REVISION: ${{ inputs.revision }}
        PLATFORMS: ${{ inputs.platforms }}
        PROGRAMS: ${{ inputs.programs }}
        PACKAGE: ${{ inputs.package }}

    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.review.outputs.summary && github.event.pull_request }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
      env:
        DIRECTORY: ${{ inputs.directory }}
        SUMMARY: ${{ steps.review.outputs.summary }}
        TOKEN: ${{ github.token }}

    - if: ${{ !cancelled() && inputs.artifact && steps.review.outputs.dist }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.review.outputs.artifact }}
        include-hidden-files: true

    - if: ${{ inputs.artifact && steps.review.outputs.packages }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}-packages
        path: ${{ steps.review.outputs.packages }}
        include-hidden-files: true

    - if: ${{ !cancelled() && inputs.sarif == 'true' && steps.review.outputs.sarif }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.review.outputs.sarif }}
        category: ccfleet:${{ inputs.directory }}
