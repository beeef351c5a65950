# shellcheck shell=bash
# What a day's work under the starters needs, beside Go and Node.
apt_install gh curl iproute2 python3-pip python3-setuptools python3-venv python3-wheel
conda_install builders rust maven=3.9 openjdk=21
npm_install pnpm pnpm@10
