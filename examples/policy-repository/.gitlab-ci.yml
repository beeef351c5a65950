# The twin of .github/workflows. For the expiry check, add a pipeline schedule.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  CCFLEET_VERSION: main # pin this to a commit that you have reviewed
  GIT_DEPTH: "0" # the base is read from git

default:
  image: golang:1.26
  before_script:
    - go install "github.com/ccfleet/ccfleet/cmd/ccfleet@$CCFLEET_VERSION"

build:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule"
  script:
    - ccfleet compile
    - ccfleet report --format html >report.html
  artifacts:
    paths: [dist/, report.html]

diff:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # In a merged-results pipeline HEAD holds the target's newer commits too, so those are the base.
    - base="git:${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}:profiles"
    - ccfleet diff "$base" git:HEAD:profiles --allow-empty --format markdown >diff.md
    - ccfleet diff "$base" git:HEAD:profiles --allow-empty --fail-on looser
  artifacts:
    when: always
    expose_as: policy diff
    paths: [diff.md]

expiry:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - ccfleet validate --strict
