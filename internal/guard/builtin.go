package guard

import (
	"sync"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// The built-in rules that code reports. patterns.tsv and the tables in families/ report the others.
const (
	recursiveDelete    = "recursive-delete"
	anyRecursiveDelete = "any-recursive-delete"
	forcePush          = "force-push"
	gitDiscard         = "git-discard"
	pipeToShell        = "pipe-to-shell"
	forkBomb           = "fork-bomb"
	rawDiskWrite       = "raw-disk-write"
	sudo               = "sudo"
	databaseDestroy    = "database-destroy"
	remoteDestroy      = "remote-destroy"
)

// Unreadable stands for the rule in a finding about a command that is too large to judge.
const Unreadable = "unreadable"

// Builtin describes a built-in rule.
type Builtin struct {
	Name            string
	Default         bool   // on when the guard is given no flags
	Example         string // a Bash command that it matches
	Reason, Instead string
}

// Builtins returns the built-in rules. The slice is shared.
var Builtins = sync.OnceValue(func() []Builtin {
	return lists.Map(tsv.Rows(tableText("rules.tsv"), 5), func(row []string) Builtin {
		return Builtin{row[0], row[1] == "on", row[2], row[3], row[4]}
	})
})

// BuiltinNames returns the names of the built-in rules.
func BuiltinNames() []string {
	return lists.Map(Builtins(), func(rule Builtin) string { return rule.Name })
}

// IsBuiltin reports whether a built-in rule has that name.
func IsBuiltin(name string) bool { return builtinNamed(name).Name != "" }

// builtinNamed returns the built-in rule of that name, or the zero one.
func builtinNamed(name string) Builtin {
	return lists.Find(Builtins(), func(rule Builtin) bool { return rule.Name == name })
}
