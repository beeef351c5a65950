# The tools that deliver a build, and readers of each format that share no code with ccfleet.
apt_install ansible-core python3 python3-apt perl libwin-hivex-perl rpm
# The gateway's store. Its test starts a server of its own, in a jail.
apt_install postgresql
conda_install powershell powershell=7.6.6
export PWSH=$TOOLS/powershell/bin/pwsh
apt_install apt dpkg-dev # apt itself, and the index of its repository
