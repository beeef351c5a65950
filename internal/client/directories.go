package client

import "github.com/ccfleet/ccfleet/internal/tree"

// ReadBlock returns the value that confines reads to the working directories, or nil.
func (v *View) ReadBlock() *tree.Node { return v.anyScope(KeyBlockReads, "true") }

// WriteBlock returns the value that confines writes to the working directories, or nil.
func (v *View) WriteBlock() *tree.Node { return v.anyScope(KeyBlockWrites, "true") }

// Directories returns the working directories besides the project, as written: all of them, and those that count for writes.
// A repository cannot widen the directories to which reads or writes are confined.
func (v *View) Directories() (all, writable []string) {
	all = v.Written(KeyDirectories).Strings()
	if v.ReadBlock() == nil && v.WriteBlock() == nil {
		return all, all
	}
	writable = Root().Merge(v.user, v.managed).Lookup(KeyDirectories).Strings()
	if v.ReadBlock() != nil {
		return writable, writable
	}
	return all, writable
}
