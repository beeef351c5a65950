package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Conflict is a line of the catalog's table, with the value that does not work and the one, if any, that cancels it.
type Conflict struct {
	*catalog.Conflict
	Setting, Other Setting
}

// Conflicts returns the values that other settings cancel. Of a very long list it tries only the first entries.
func (v *View) Conflicts() (found []Conflict) {
	const mostEntries = 500
	for _, line := range catalog.Conflicts() {
		settings := v.find(line.Settings, nil)
		for _, setting := range settings[:min(len(settings), mostEntries)] {
			c := Conflict{Conflict: line, Setting: setting}
			if !slices.ContainsFunc(line.Beside, func(terms []catalog.Term) bool {
				others := v.find(terms, setting.Value)
				if others != nil && c.Other.Value == nil {
					c.Other = others[0]
				}
				return (others == nil) != terms[0].Absent
			}) {
				found = append(found, c)
			}
		}
	}
	return found
}

// find returns the values that the terms accept, but for those that a lock discards.
func (v *View) find(terms []catalog.Term, setting *tree.Node) (found []Setting) {
	var follow func(term *catalog.Term, node *tree.Node, names []string, key string)
	follow = func(term *catalog.Term, node *tree.Node, names []string, key string) {
		if node != nil && len(names)+len(node.Items) == 0 && term.Accepts(node, setting) {
			found = append(found, Setting{key, node})
		}
		for _, item := range node.Entries() {
			follow(term, item, names, key)
		}
		for _, field := range node.Members() {
			if len(names) > 0 && (field.Name == names[0] || strings.Contains(names[0], "*") && pattern.MatchStars(names[0], field.Name)) {
				follow(term, field.Value, names[1:], strings.Replace(key, names[0], field.Name, 1))
			}
		}
	}
	for i, term := range terms {
		for _, source := range []Setting{
			{"", v.joined}, {"managed", v.managed}, {"servers", v.servers},
			{"own", v.local}, {"own", v.project}, {"own", v.user}, {"repo", v.local}, {"repo", v.project}, {"user", v.user},
		} {
			if source.Key != term.Where || source.Value == nil {
				continue
			} else if source.Value == v.managed || !v.Discards(term.Key) {
				follow(&terms[i], source.Value, term.Names, term.Key)
			} else if term.Where == "" {
				follow(&terms[i], v.managed, term.Names, term.Key)
			}
		}
	}
	return found
}
