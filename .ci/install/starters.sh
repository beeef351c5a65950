# shellcheck shell=bash
# What a day's work under the starters needs, beside Go and Node.
apt_install gh curl python3-pip python3-setuptools python3-venv python3-wheel
