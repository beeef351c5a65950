package dist

import _ "embed" // for the script

// AppArmorScript defines the shell function by which the Ansible role and the .deb let bubblewrap run.
//
//go:embed apparmor.sh
var AppArmorScript string
