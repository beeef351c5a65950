// Package catalog holds the measured facts about the client's settings: the tables in data/, and the code that reads them.
// It describes one key, variable or document. What a stack of documents does together is for package client to say.
package catalog

import (
	"embed"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:generate go run ./sdkdiff

//go:embed data
var dataFiles embed.FS

func readData(name string) string { return tsv.Text(dataFiles, "data/"+name) }

func readTable(name string) [][]string { return tsv.BelowHeader(readData(name)) }

// table returns a function that gives the lines of a table as values. It parses them once, and its callers share the slice.
func table[Line any](name string, parse func(cell []string) Line) func() []Line {
	return sync.OnceValue(func() []Line { return lists.Map(readTable(name), parse) })
}

// split is strings.Split, but gives nothing for an empty cell.
func split(cell, separator string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, separator)
}

// Version is the release that every fact here was measured on, and that the targets are tested with.
const Version = "2.1.358"

// OldestVersion is the oldest release that was asked which keys and values it knows.
const OldestVersion = "2.1.197"

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// IsVersion reports whether the client takes the text as a version. It silently ignores "3.0" and ranges.
func IsVersion(text string) bool { return versionPattern.MatchString(text) && semver.IsValid("v"+text) }

// CompareVersions orders two client versions.
func CompareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// NewerThan reports whether the key is known to have come after that release.
func (e *Entry) NewerThan(version string) bool {
	return e.Since != "" && !strings.HasPrefix(e.Since, "<=") && CompareVersions(e.Since, version) > 0
}

// Arrival is the first release with a value that is newer than its key. It is a line of data/new-values.tsv.
type Arrival struct {
	Since string
	Drops string // the top-level key that the release before it loses whole over the value, if any
}

var arrivals = sync.OnceValue(func() map[[2]string]Arrival {
	all := map[[2]string]Arrival{}
	for _, cell := range readTable("new-values.tsv") {
		all[[2]string{cell[0], cell[1]}] = Arrival{cell[2], cell[3]}
	}
	return all
})

// ArrivalOf returns when one of the key's Choices came. It is empty for one that is as old as the key, and for any other text.
func (e *Entry) ArrivalOf(value string) Arrival { return arrivals()[[2]string{e.Path, value}] }
