# The tools that deliver a build, and readers of each format that share no code with ccfleet.
apt_install ansible-core python3 perl libwin-hivex-perl rpm
conda_install powershell powershell=7.6.6
export PWSH=$TOOLS/powershell/bin/pwsh
