package obstacle

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed needs.tsv
var needsTable string

// The kinds of need.
const (
	needsToRead    = "reads"        // what is the path where the program keeps its sign-in
	needsToWrite   = "writes"       // what is a path, in which $1 stands for a group of with
	needsToPublish = "publishes"    // it changes something on the git host, which a token that only reads cannot
	needsRealFiles = "placeholders" // it takes in every file of the project
	needsSocket    = "socket"       // it talks to a daemon
	needsHost      = "host"         // what is the host that it fetches from
	needsURLs      = "urls"         // it fetches the URLs among its arguments, but for those after an option in what
)

// need is a line of needs.tsv: something that a program cannot do without.
type need struct {
	subcommands []string       // if there are none, any use counts
	with        *regexp.Regexp // what its arguments must match, joined by spaces
	kind, what  string
	// unless lists what may send the program elsewhere: its arguments, variables, and remedies as remedy:NAME.
	unless []string
	system catalog.System // if it holds on only one
}

// needs returns the needs of each program.
var needs = sync.OnceValue(func() map[string][]need {
	all := map[string][]need{}
	for _, cell := range tsv.BelowHeader(needsTable) {
		n := need{strings.Fields(cell[1]), regexp.MustCompile(cell[2]), cell[3], cell[4], strings.Fields(cell[5]), catalog.System(cell[6])}
		for program := range strings.FieldsSeq(cell[0]) {
			all[program] = append(all[program], n)
		}
	}
	return all
})

// onlyPrints are the arguments with which a program needs nothing.
var onlyPrints = []string{"--help", "-h", "help", "--version", "version"}

// applies reports whether the need holds for a program's arguments, and returns its what with the groups of with filled in.
// isSet tells whether a variable or a remedy may be in force.
func (n need) applies(arguments []string, isSet func(name string) bool) (what string, holds bool) {
	if len(n.subcommands) > 0 && !n.hasSubcommand(arguments) {
		return "", false
	}
	joined := strings.Join(arguments, " ")
	groups := n.with.FindStringSubmatchIndex(joined)
	given := func(name string) bool {
		return slices.ContainsFunc(arguments, func(word string) bool {
			rest, found := strings.CutPrefix(word, name)
			return found && (rest == "" || rest[0] == '=')
		})
	}
	if groups == nil || slices.ContainsFunc(onlyPrints, given) || slices.ContainsFunc(n.unless, given) ||
		slices.ContainsFunc(n.unless, isSet) {
		return "", false
	}
	return string(n.with.ExpandString(nil, n.what, joined, groups)), true
}

// hasSubcommand reports whether the arguments start with one of the subcommands, skipping options and their possible values.
func (n need) hasSubcommand(arguments []string) bool {
	mayBeValue := false
	for _, word := range arguments {
		isOption := strings.HasPrefix(word, "-")
		if listed := slices.Contains(n.subcommands, word); listed || !isOption && !mayBeValue {
			return listed
		}
		mayBeValue = isOption && !strings.Contains(word, "=")
	}
	return false
}
