package effect

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// Variables is the table of environment variables. The catalog reads its other columns.
//
//go:embed variables.tsv
var Variables string

// families are the rows whose name has a star, in order.
var families = sync.OnceValue(func() [][]string {
	_, others, _ := strings.Cut(Variables, "\n#")
	return slices.DeleteFunc(tsv.Rows("#"+others, 3), func(cell []string) bool { return !strings.Contains(cell[0], "*") })
})

// OfVariable returns a variable's row in the table: by its name, then in upper case as on Windows, then by its family.
// The guard starts afresh for every call, so the table is searched and not parsed.
func OfVariable(name string) Effect {
	return lookedUp.Get(name, func() Effect { return lookUp(name) })
}

// lookedUp saves a search of the table for each profile that has the variable.
var lookedUp parallel.Memo[string, Effect]

func lookUp(name string) Effect {
	if strings.ContainsAny(name, "=\t\n") {
		return Steers // "PATH=x" may set PATH
	}
	upper := strings.ToUpper(name)
	for _, spelling := range []string{name, upper} {
		if _, row, found := strings.Cut(Variables, "\n"+spelling+"\t"); found {
			return Effect(row[:strings.IndexAny(row, "\t\r\n")])
		}
	}
	for _, family := range families() {
		if pattern.MatchStars(family[0], upper) {
			return Effect(family[1])
		}
	}
	return Unknown
}

// OfSetting returns the effect of giving a variable that value. One that restricts does so only while it is on.
func OfSetting(name, value string) Effect {
	found := OfVariable(name).With(value)
	if found == Restricts && !IsOn(value) {
		return Unclassified
	}
	return found
}

// IsOn reports whether the client reads a variable's value as true.
func IsOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}
