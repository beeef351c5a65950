package guard

import (
	"slices"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

// The built-in rules that code reports. patterns.tsv names the others.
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
	cloudDestroy       = "cloud-destroy"
	clusterDestroy     = "cluster-destroy"
	volumeDestroy      = "volume-destroy"
	remoteDestroy      = "remote-destroy"
	backupDestroy      = "backup-destroy"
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
	var rules []Builtin
	for _, row := range tsv.Rows(tableText("rules.tsv"), 5) {
		rules = append(rules, Builtin{row[0], row[1] == "on", row[2], row[3], row[4]})
	}
	return rules
})

// BuiltinNames returns the names of the built-in rules.
func BuiltinNames() []string {
	var names []string
	for _, rule := range Builtins() {
		names = append(names, rule.Name)
	}
	return names
}

// IsBuiltin reports whether a built-in rule has that name.
func IsBuiltin(name string) bool {
	return slices.ContainsFunc(Builtins(), func(rule Builtin) bool { return rule.Name == name })
}
