# Checks each merge request, and releases each merge as the artifact of policy-release.
# To roll back, run a pipeline on the default branch and set POLICY_COMMIT. For the expiry check, add a pipeline schedule.
variables:
  POLICY_COMMIT:
    value: ""
    description: The commit to roll the policy back to. Leave it empty for the latest.

.ccfleet:
  image: golang:1.26
  inherit:
    default: [tags]
  variables:
    CCFLEET_VERSION: @RELEASE@ # pin this to a commit that you have reviewed
    CGO_ENABLED: "0"
    GIT_DEPTH: "0" # earlier commits are read from git
  before_script:
    - @ASSIGNMENT@
    - build() { go install -trimpath -ldflags='-s -w' "github.com/ccfleet/ccfleet/cmd/...@$CCFLEET_VERSION"; }
    - build

policy-review:
  extends: .ccfleet
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # In a merged-results pipeline HEAD holds the target's newer commits too, so those are the base.
    - base="git:${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}:$policy"
    - ccfleet validate "git:HEAD:$policy"
    - ccfleet diff "$base" "git:HEAD:$policy" --allow-empty --format markdown >policy-diff.md
    - ccfleet diff "$base" "git:HEAD:$policy" --allow-empty --fail-on looser
  artifacts:
    when: always
    expose_as: policy diff
    paths: [policy-diff.md]

# An exception expires without a commit. From 14 days before, it is a warning, which fails this job.
policy-expiry:
  extends: .ccfleet
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - ccfleet validate --strict -- "$policy"

policy-release:
  extends: .ccfleet
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  resource_group: policy-release # the release that is made last wins, so they take turns
  script:
    # Only what the default branch has been was reviewed. The inner commits of a merged branch were not.
    - |
      commit=$(git rev-parse --verify --quiet --end-of-options "${POLICY_COMMIT:-HEAD}^{commit}") || commit=none
      if ! git rev-list --first-parent HEAD | grep -x "$commit" >/dev/null; then
        echo "The default branch was never at that commit. Take one from git log --first-parent."
        exit 1
      fi
    # Leave out the machines that you do not have.
    - |
      for platform in linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64; do
        GOOS=${platform%-*} GOARCH=${platform#*-} build
      done
    - ccfleet compile "git:$commit:$policy" --programs "$(go env GOPATH)/bin" --revision "$commit" -o policy-release/dist
    - ccfleet report "git:$commit:$policy" --format html >policy-release/report.html
    - ccfleet package --all --dist policy-release/dist -o policy-release/packages
    # Add your own step here, to send policy-release/packages to your apt repository or MDM.
  artifacts:
    paths: [policy-release/]
