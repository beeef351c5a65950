package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// EffectOf returns the effect of giving a value to the key at a path. It is never effect.Label or effect.Name.
// Floors, diff, the invariants and report all judge a setting by this.
func EffectOf(path []string, value *tree.Node) effect.Effect {
	if len(path) == 2 && path[0] == KeyEnv {
		return effect.OfSetting(path[1], value.Str())
	}
	entry := Root()
	for _, name := range path {
		switch child := entry.Child(name); {
		case child != nil:
			entry = child
		case !entry.Closed():
			return entry.effectOf(value) // a member of a map
		case IsCommentKey(name):
			return effect.Neutral
		default:
			return effect.Unknown
		}
	}
	return entry.effectOf(value)
}

// effectOf judges a value of the key. A neutral list or object is neutral only if all that it holds is.
func (e *Entry) effectOf(value *tree.Node) effect.Effect {
	found := e.Effect.With(value.Str())
	if e.Is(ShowsStatus) && printsText().MatchString(value.Str()) {
		return effect.Neutral
	}
	for _, item := range value.Entries() {
		if found == effect.Neutral {
			found = e.effectOf(item)
		}
	}
	for _, field := range value.Members() {
		if child := e.Child(field.Name); found == effect.Neutral && child != nil {
			found = child.effectOf(field.Value)
		}
	}
	return found
}

// printsText matches a command that prints fixed words, with nothing for a shell to expand.
var printsText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^echo( +([\pL\pN.,:/_-]+|'[^'"\\\n]*'|"[^"'$` + "`" + `\\!\n]*"))+$`)
})

// IsNeutralChange reports whether neither value of the key bears on safety. Either may be absent.
func IsNeutralChange(path []string, before, after *tree.Node) bool {
	neutral := func(value *tree.Node) bool { return value == nil || EffectOf(path, value) == effect.Neutral }
	return neutral(before) && neutral(after)
}

// RunsProgram reports whether setting the key runs a program, loads a plugin or stops hooks. A program may replace the policy.
func (e *Entry) RunsProgram() bool {
	return e != nil && (e.Effect == effect.RunsProgram || e.Effect == effect.ReplacesPolicy)
}

// IsBlank reports whether a value is the empty string.
func IsBlank(value *tree.Node) bool { return value.Is(tree.String) && value.Text == "" }

// OnlyPins reports whether a managed value does nothing but keep other files from setting the key, as a blank in place of a program does.
func OnlyPins(key string, value *tree.Node) bool {
	name, isVariable := strings.CutPrefix(key, EnvKey(""))
	if !isVariable {
		parent := key[:max(0, strings.LastIndex(key, "."))]
		return IsBlank(value) && Lookup(key).RunsProgram() && !Lookup(parent).RunsProgram()
	}
	return IsBlank(value) && slices.Contains(startupVariables(), name) ||
		slices.ContainsFunc(Loopholes(), func(loophole *Loophole) bool { return loophole.Key == key && tree.Equal(loophole.Value, value) })
}

// Replacements returns the values in a document that make the client take its policy from elsewhere, named by their dotted keys.
func Replacements(settings *tree.Node) (found []tree.Field) {
	for _, field := range settings.Members() {
		if entry := Root().Child(field.Name); entry != nil && entry.Effect == effect.ReplacesPolicy {
			found = append(found, field)
		}
	}
	for _, field := range settings.Get(KeyEnv).Members() {
		if !IsBlank(field.Value) && effect.OfVariable(field.Name) == effect.ReplacesPolicy {
			found = append(found, tree.Member(EnvKey(field.Name), field.Value))
		}
	}
	return found
}
