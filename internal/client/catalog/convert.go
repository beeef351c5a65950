package catalog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// convert records a value of the wrong type that the client accepts anyway. It returns what the client reads, or nil for no value.
func (r *reader) convert(p place) (meant *tree.Node, converts bool) {
	value := p.field.Value
	if _, fits := Match(p.types, value.Kind); fits && value.Str() != "false" {
		return nil, false
	}
	s := r.about(p.holder)
	reads, lock := p.entry.rule(ruleReads, p.isEntry, s), p.entry.rule(ruleLock, p.isEntry, s)
	switch {
	case value.Kind == tree.Null && !p.isEntry && (lock != nil && p.depth == 1 || p.inBlock || s.managed && p.isBlock(s)):
		converts = true
	case lock != nil && s.managed:
		meant, converts = p.readLock(lock)
	case reads != nil:
		meant, converts = readAs(reads.argument, value)
	}
	if converts {
		fault := r.note(p, Converted, fmt.Sprintf("has %s where it takes %s", value.Kind, Describe(p.types)), "Remove it.")
		if fault.Meant, fault.Loss.says = meant, fmt.Sprintf("Client %s reads it as no value.", Version); meant != nil {
			fault.Loss.says = fmt.Sprintf("Client %s reads it as %s, but its published types do not allow it.", Version, meant)
			fault.Remedy = "Write that."
		}
	}
	return meant, converts
}

func (p place) isBlock(s situation) bool { return p.entry.rule(ruleBlock, false, s) != nil }

// readLock returns what the client reads for a managed lock that is a quoted boolean, or that is false where only "disable" is valid.
func (p place) readLock(lock *rule) (meant *tree.Node, converts bool) {
	value := p.field.Value
	if lock.argument == `"`+Disable+`"` {
		return nil, value.Text == "false"
	}
	if p.entry.Type == "boolean" && (value.Str() == "true" || value.Str() == "false") {
		return tree.NewBool(value.Text == "true", value.Origin), true
	}
	return nil, false
}

var (
	plainName = regexp.MustCompile(`^[\w-]+$`)
	pluginID  = regexp.MustCompile(`^([A-Za-z\d][\w.-]*)@([A-Za-z\d][\w.-]*)$`)
)

// readAs converts a value by the argument of a "reads" rule.
func readAs(form string, value *tree.Node) (meant *tree.Node, converts bool) {
	origin := value.Origin
	switch id := pluginID.FindStringSubmatch(value.Str()); {
	case form == "plugin id" && id != nil:
		plugin, marketplace := tree.NewString(id[1], origin), tree.NewString(id[2], origin)
		return tree.NewObject(origin, tree.Member("marketplace", marketplace), tree.Member("plugin", plugin)), true
	case form == "paths" && len(value.Items) > 0:
		return tree.NewObject(origin, tree.Member("path", value)), true
	case form == "text" && value.Kind != tree.String:
		return tree.NewString(asText(value), origin), true
	case form == "name as list" && plainName.MatchString(value.Str()), form == "object as list" && value.Kind == tree.Object,
		form == "entry as list" && value.Kind != tree.Null:
		return tree.NewList(origin, value), true
	case form == "switch" && value.IsTrue():
		return tree.NewString(Disable, origin), true
	}
	return nil, form == "switch" && value.IsFalse() || (form == "null" || form == "entry as list") && value.Kind == tree.Null
}

// asText returns what JavaScript's String makes of a value.
func asText(value *tree.Node) string {
	switch value.Kind {
	case tree.Null:
		return "null"
	case tree.Object:
		return "[object Object]"
	case tree.List:
		texts := make([]string, len(value.Items))
		for i, item := range value.Items {
			if item.Kind != tree.Null {
				texts[i] = asText(item)
			}
		}
		return strings.Join(texts, ",")
	}
	return value.Text
}
