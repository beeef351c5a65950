# shellcheck shell=bash
# The editor that the language server is tested in.
conda_install nvim nvim=0.12.2
export NVIM_BIN=$TOOLS/nvim/bin/nvim
