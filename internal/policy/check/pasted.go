package check

import (
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var lookAlike = diag.Define("look-alike-character", diag.Warning)

// checkPasted reports the characters that a web page or a word processor put where plain ones were meant.
func checkPasted(r *run, layer client.Layer) {
	for _, key := range catalog.ComparedKeys {
		r.pastedBelow(layer.Settings.Lookup(key), key, catalog.Lookup(key), false)
	}
	for _, field := range layer.Settings.Members() {
		if field.Value.Kind == tree.String && catalog.Lookup(field.Name).RunsProgram() {
			r.pastedValue(field.Value, field.Name, true)
		}
	}
}

// pastedBelow checks every string below a node. It offers a repair only inside a list that restricts.
func (r *run) pastedBelow(node *tree.Node, key string, entry *catalog.Entry, restricts bool) {
	restricts = restricts || entry.OnlyRestricts()
	if found := text.FindLookAlikes(node.Str(), key == catalog.KeyExcludedCommands); found != nil {
		if finding := r.pasted(node, key, found); found.Sure && restricts {
			r.replace(finding, node, tree.NewString(found.Plain[0], node.Origin))
		}
	}
	for _, item := range node.Entries() {
		r.pastedBelow(item, key, nil, restricts)
	}
	for _, field := range node.Members() {
		switch child := entry.Child(field.Name); {
		case catalog.IsCommentKey(field.Name):
		case child == nil: // a list in an entry may grant, as the hosts that get a credential do
			r.pastedBelow(field.Value, key, nil, restricts && field.Value.Kind == tree.String)
		case field.Value.Kind >= tree.String:
			r.pastedBelow(field.Value, tree.JoinKey(key, field.Name), child, restricts)
		}
	}
}

// pastedValue reports a look-alike character in a command or a variable's value, and returns whether it did.
// Either may hold a credential, so the finding does not quote the text.
func (r *run) pastedValue(value *tree.Node, key string, command bool) bool {
	found := text.FindLookAlikes(value.Str(), command)
	if found == nil || !found.Sure {
		return false
	}
	r.pasted(value, key, found).Detail("It is taken as it is, and not for what it looks like. Type it again.")
	return true
}

// pastedRule reports a look-alike character in a rule, and returns whether it did.
func (r *run) pastedRule(rule *permission.Rule) bool {
	written := rule.Text
	if rule.Kind == permission.Path {
		// The client drops the blanks at the end of a path.
		written = strings.TrimRightFunc(strings.TrimSuffix(written, ")"), unicode.IsSpace) + ")"
	}
	found := text.FindLookAlikes(written, strings.Contains(rule.Tool, "Bash") || strings.Contains(rule.Tool, "PowerShell"))
	if found == nil {
		return false
	}
	if finding := r.pasted(rule.Node, keyOf(rule), found); found.Sure {
		r.respell(finding, rule, found.Plain)
	}
	return true
}

// pasted adds the finding. It does not quote a derived value, so that all values derived from one entry give one finding.
func (r *run) pasted(value *tree.Node, key string, found *text.LookAlikes) diag.Draft {
	finding := r.Add(lookAlike, value.Pos, "the text holds %s", text.Series(found.Names, "and")).Key(key)
	remedy := "Type it again"
	if value.Derived == nil {
		remedy = "Write " + text.Series(found.Plain, "or")
	}
	if !found.Sure {
		return finding.Severity(diag.Note).Detail("The client compares it exactly. %s, unless that character is meant.", remedy)
	}
	return finding.Detail("The client compares it exactly, so it does not match what it seems to. %s.", remedy)
}
