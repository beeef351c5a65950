// Package permission models how the client decides a tool call: its rule syntax, its
// matching, its modes and its built-in checks. It never touches the file system.
package permission

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/text"
)

// ClientVersion is the release whose behaviour the package was measured against.
const ClientVersion = "2.1.358"

// Verdict is what happens to a call. The first three also name the lists of rules.
type Verdict string

// The verdicts.
const (
	Deny       Verdict = "deny"
	Ask        Verdict = "ask"
	Allow      Verdict = "allow"
	Classifier Verdict = "classifier" // auto mode's model decides
	Unknown    Verdict = "unknown"    // it depends on something that settings do not show
)

// Mode is a permission mode.
type Mode string

// The modes.
const (
	Default     Mode = "default"
	AcceptEdits Mode = "acceptEdits"
	Plan        Mode = "plan"
	DontAsk     Mode = "dontAsk"
	Auto        Mode = "auto"
	Bypass      Mode = "bypassPermissions"
)

// Modes lists every mode.
var Modes = []Mode{Default, AcceptEdits, Plan, DontAsk, Auto, Bypass}

// ParseMode accepts a mode's name, or the client's alias "manual".
func ParseMode(name string) (Mode, error) {
	if name == "manual" {
		return Default, nil
	}
	if slices.Contains(Modes, Mode(name)) {
		return Mode(name), nil
	}
	var names []string
	for _, mode := range Modes {
		names = append(names, string(mode))
	}
	return "", fmt.Errorf("there is no mode %q. %s", name, text.Suggest(name, names))
}

// Place says where a session runs. Both paths are absolute, clean and slash-separated.
type Place struct {
	Home    string
	Project string // also the working directory
}

// ExamplePlace is where tests and example calls are set.
var ExamplePlace = Place{Home: "/home/dev", Project: "/home/dev/project"}
