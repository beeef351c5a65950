package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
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

// Manual is the client's other name for Default.
const Manual = "manual"

// Modes lists every mode.
var Modes = []Mode{Default, AcceptEdits, Plan, DontAsk, Auto, Bypass}

// ParseMode accepts a mode's name, or the client's alias "manual".
func ParseMode(name string) (Mode, error) {
	if name == Manual {
		return Default, nil
	}
	if slices.Contains(Modes, Mode(name)) {
		return Mode(name), nil
	}
	names := lists.Map(Modes, func(mode Mode) string { return string(mode) })
	return "", fmt.Errorf("there is no mode %q. %s", name, text.Suggest(name, names))
}

// ModeIn returns a document's default mode and the value that sets it. The mode is empty if there is none, and may be invalid.
func ModeIn(settings *tree.Node) (Mode, *tree.Node) {
	value := settings.Lookup(KeyDefaultMode)
	switch {
	case value == nil:
		return "", nil
	case value.Str() == Manual:
		return Default, value
	}
	return Mode(cmp.Or(value.Text, value.String())), value
}
