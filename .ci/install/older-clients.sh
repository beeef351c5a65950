# shellcheck shell=bash
# The releases that the warnings about older clients are tested on.
for release in 2.1.197 2.1.286; do npm_install "older/$release" "@anthropic-ai/claude-code-linux-x64@$release"; done
export CCFLEET_OLDER_CLIENTS=$TOOLS/older
