package explain

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed needs.tsv
var needsTable string

// The kinds of need.
const (
	needsToRead  = "reads"  // what is the path where the program keeps its sign-in
	needsToWrite = "writes" // what is the path of its cache
	needsSocket  = "socket" // it talks to a daemon
	needsURLs    = "urls"   // it fetches the URLs among its arguments, but for those after an option in what
)

// need is a line of needs.tsv: something that a program cannot do without.
type need struct {
	programs    []string
	subcommands []string // if there are none, any use counts
	kind, what  string
	unless      []string       // the options and variables that may send the program elsewhere
	system      catalog.System // if it holds on only one
}

var needs = func() (all []need) {
	for _, cell := range tsv.BelowHeader(needsTable) {
		all = append(all, need{
			strings.Fields(cell[0]), strings.Fields(cell[1]), cell[2], cell[3], strings.Fields(cell[4]), catalog.System(cell[5]),
		})
	}
	return all
}()

// onlyPrints are the arguments with which a program needs nothing.
var onlyPrints = []string{"--help", "-h", "help", "--version", "version"}

// holds reports whether the need applies to a command. isSet tells whether a variable may be set for that command.
func (n need) holds(words []string, system catalog.System, isSet func(variable string) bool) bool {
	if len(words) < 2 || !slices.Contains(n.programs, path.Base(words[0])) || n.system != catalog.AnySystem && n.system != system {
		return false
	}
	redirected := slices.ContainsFunc(slices.Concat(n.unless, onlyPrints), func(name string) bool {
		isVariable := name[0] != '-' && !slices.Contains(onlyPrints, name)
		return isVariable && isSet(name) ||
			slices.ContainsFunc(words[1:], func(word string) bool { return word == name || strings.HasPrefix(word, name+"=") })
	})
	return !redirected && (len(n.subcommands) == 0 || n.hasSubcommand(words[1:]))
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
