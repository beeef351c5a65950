# shellcheck shell=bash
# The browser that the HTML report is tested in, and what the action's scripts need and are checked with.
apt_install chromium curl git jq
conda_install workflow actionlint shellcheck
export PATH=$PATH:$TOOLS/workflow/bin
