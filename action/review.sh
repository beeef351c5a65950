#!/usr/bin/env bash
# The action's main step: compares the checked-out policy with its base, checks it, builds it and packages it.
# Exits 1 on findings or on a change that FAIL_ON names, and 2 if it cannot run.
set -euo pipefail

work=$(mktemp -d "$RUNNER_TEMP/ccfleet.XXXXXX")
status=0

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

refuse() {
  echo "::error title=ccfleet::$1"
  exit 2
}

# run ARG... runs ccfleet and notes its findings in $status. A complaint can quote
# the pull request, so it is printed while the runner ignores commands.
run() {
  local code=0
  ccfleet "$@" 2>"$work/stderr" || code=$?
  if [ "$code" -gt 1 ]; then
    local resume
    resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    printf '::stop-commands::%s\n%s\n::%s::\n' "$resume" "$(cat "$work/stderr")" "$resume" >&2
    refuse "ccfleet $1 could not run; the log says why." >&2
  fi
  status=$((status | code))
}

# package makes every package. A folder for macOS becomes an archive, since its scripts and programs must keep their modes.
package() {
  run package --all --dist "$dist" -o "$work/packages"
  sed 's/^/ccfleet: /' "$work/stderr" # what it passed over
  local folder
  for folder in "$work"/packages/*-pkg; do
    [ -d "$folder" ] || continue
    tar -C "$work/packages" -czf "$folder.tar.gz" "${folder##*/}"
    rm -r "$folder"
  done
  output packages "$work/packages"
}

case $STRICT in true | false) ;; *) refuse "The input strict is true or false." ;; esac
case ${EXAMPLES:=true} in true | false) ;; *) refuse "The input examples is true or false." ;; esac
case ${PACKAGE:=false} in true | false) ;; *) refuse "The input package is true or false." ;; esac
[ -z "${PLATFORMS:-}" ] || [ -z "${PROGRAMS:-}" ] || refuse "Set the input platforms or programs, and not both."
case $FAIL_ON in looser | any | never) ;; *) refuse "The input fail-on is looser, any or never." ;; esac

case $GITHUB_EVENT_NAME in
pull_request_target)
  refuse "Use the pull_request event. Under pull_request_target the checkout is the base, and every change would look harmless."
  ;;
pull_request)
  # The checkout is GitHub's trial merge, and its first parent the base as it stands now.
  if [ -z "$BASE" ]; then
    [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ] || refuse "The checkout is not the pull request's merge commit. Give actions/checkout no ref, or set the input base."
    BASE=$(git rev-parse --verify --quiet 'HEAD^1') || refuse "The checkout lacks the base. Give actions/checkout fetch-depth: 2."
  fi
  ;;
esac

# The diff goes first because it reads from git, and refuses a link that leads out of the
# repository before any later command can follow it and quote a file of the runner.
summary=$work/summary.md
if [ -n "$BASE" ]; then
  compare=(diff "git:$BASE:$DIRECTORY" "git:HEAD:$DIRECTORY" --allow-empty)
  replay=()
  while IFS= read -r path; do
    [ -z "$path" ] || replay+=("--calls=$path")
  done <<<"${CALLS:-}"
  [ "$EXAMPLES" = true ] || replay+=(--no-examples)
  run "${compare[@]}" "${replay[@]}" --format markdown >"$summary"
  run "${compare[@]}" --format json >"$work/diff.json"
  output direction "$(jq -r .direction "$work/diff.json")"
  output summary "$summary"
  # One that cannot be compared gets its errors annotated below.
  [ "$status" != 0 ] || run "${compare[@]}" --format github --fail-on "$FAIL_ON"
fi
gate=$status status=0

if [ -n "${PLATFORMS:-}" ]; then
  PROGRAMS=$work/programs
  read -ra platforms <<<"${PLATFORMS//[$'\n',]/ }"
  sh "$(dirname "$0")/../scripts/programs" "$PROGRAMS" "${platforms[@]}" || refuse "The programs could not be built; the log says why."
fi

mkdir "$work/artifact"
dist=$work/artifact/dist
[ "$PACKAGE" = false ] || dist=$work/dist
run compile -o "$dist" ${PROGRAMS:+"--programs=$PROGRAMS"} --revision="${REVISION:-}" --strict="$STRICT" --format github -- "$DIRECTORY"
run validate --format sarif -- "$DIRECTORY" >"$work/findings.sarif"
output sarif "$work/findings.sarif"

if [ "$status" != 0 ]; then
  printf '\n❌ **The policy does not build.** The annotations say why.\n' >>"$summary"
else
  run report --format html -- "$DIRECTORY" >"$work/artifact/report.html"
  if [ "$PACKAGE" = true ]; then
    tar -C "$work" -czf "$work/artifact/dist.tar.gz" dist
    [ "$gate" != 0 ] || package
  fi
  output artifact "$work/artifact"
  output dist "$dist"
  printf '\nThe policy builds, and its tests pass.\n' >>"$summary"
  if [ "$gate" != 0 ]; then
    echo "::error title=ccfleet::This change needs approval (fail-on: $FAIL_ON). The job's summary shows what it does."
    printf '\n❌ **This change needs approval** (fail-on: %s).\n' "$FAIL_ON" >>"$summary"
  fi
fi
cat "$summary" >>"$GITHUB_STEP_SUMMARY"
exit $((gate | status))
