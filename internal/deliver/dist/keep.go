package dist

import _ "embed" // for the script

// KeptSuffix ends the name under which an installer keeps a file that was there before its own.
const KeptSuffix = ".before-ccfleet"

// KeepScript defines the shell functions by which the installers for Linux and macOS keep such files, and put them back.
//
//go:embed keep.sh
var KeepScript string
