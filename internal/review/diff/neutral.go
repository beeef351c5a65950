package diff

import (
	"regexp"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// neutral marks a change that is real, and has no bearing on safety.
func (c *change) neutral(why string) { c.Direction, c.Neutral, c.Detail = same, true, why }

const noBearing = "This has no bearing on safety."

// neutralValue reports a change to a key that has no bearing on safety, and returns whether it is one.
func (d *document) neutralValue(key string, before, after *tree.Node) bool {
	if catalog.NeutralTopic(key) == "" && !catalog.IsCommentKey(tree.LastName(key)) {
		return false
	}
	// The settings show what a floor's value changes, and the snippets what the joined value does.
	if d.scope != floorScope && d.scope != joinedScope {
		d.replaced(same, d.prefix+key, before, after).neutral(noBearing)
	}
	return true
}

// printsText matches a command that prints fixed words, with nothing for a shell to expand.
var printsText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^echo( +([\pL\pN.,:/_-]+|'[^'"\\\n]*'|"[^"'$` + "`" + `\\!\n]*"))+$`)
})

// neutralProgram reports a change to a program's setting that leaves what runs as it was, or leaves only fixed text to
// be printed, and returns whether it is one.
func (d *document) neutralProgram(key string, before, after *tree.Node) bool {
	if !after.Is(tree.Object) || !catalog.ShowsStatus(key) {
		return false
	}
	// A program that goes may have been a control.
	isText := func(value *tree.Node) bool {
		return value == nil || printsText().MatchString(value.Get("command").Str())
	}
	onlyText, harmless := isText(before) && isText(after), true
	tree.EachChangedField(before, after, func(name string, _, _ *tree.Node) {
		harmless = harmless && (catalog.NeutralTopic(tree.JoinKey(key, name)) != "" || onlyText && (name == "command" || name == "type"))
	})
	if harmless {
		d.replaced(same, d.prefix+key, before, after).neutral(noBearing)
	}
	return harmless
}
