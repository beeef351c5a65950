#!/usr/bin/env bash
# Keeps the file SUMMARY in one comment on the pull request. A comment that cannot be
# written fails nothing: the job's summary holds the same text.
set -euo pipefail

if ! jq -e '.pull_request.head.repo.full_name == env.GITHUB_REPOSITORY' "$GITHUB_EVENT_PATH" >/dev/null; then
  echo "::notice title=ccfleet::A pull request from a fork cannot be commented on. The job's summary holds the diff."
  exit 0
fi

give_up() {
  echo "::warning title=ccfleet::The comment could not be written. Give the job pull-requests: write, or set comment: false."
  exit 0
}

# api METHOD PATH [OPTION...]. The token stays out of the command line, which other processes can read.
api() {
  curl --silent --show-error --fail --max-time 60 --request "$1" "${@:3}" \
    --header @<(echo "Authorization: Bearer $TOKEN") --header "Content-Type: application/json" \
    "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$2"
}

number=$(jq .pull_request.number "$GITHUB_EVENT_PATH")
marker="<!-- ccfleet $(jq -nr 'env.DIRECTORY | @base64') -->"

# Anyone can write the marker, so the author counts too.
method=POST path=$number/comments
for ((page = 1; ; page++)); do
  comments=$(api GET "$number/comments?per_page=100&page=$page") || give_up
  id=$(jq --arg marker "$marker" 'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker))) | .id)' <<<"$comments")
  if [ -n "$id" ]; then
    method=PATCH path=comments/$id
    break
  fi
  [ "$(jq length <<<"$comments")" = 100 ] || break
done

jq --raw-input --slurp --arg marker "$marker" --arg commit "$(jq -r .pull_request.head.sha "$GITHUB_EVENT_PATH")" \
  '{body: "\($marker)\n\(.)\n<sub>ccfleet, at \($commit)</sub>\n"}' "$SUMMARY" |
  api "$method" "$path" --data-binary @- >/dev/null || give_up
