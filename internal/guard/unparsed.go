package guard

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// unparsed judges text that does not parse by the words in it. A shell runs the lines before a
// syntax error, and may accept what the guard's parser does not.
func (s *scope) unparsed(text string, err error) string {
	if errors.Is(err, shell.ErrTooLarge) {
		s.exhaust()
		return unknown
	}
	tokens := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&(){}<>=,$", r) })
	present := map[string]bool{}
	for _, token := range tokens {
		name := programName(token)
		present[name], present[strings.TrimPrefix(name, ".")], present[strings.TrimRight(name, "0123456789.")] = true, true, true
	}
	anyPresent := func(names string) bool {
		return names == "" || slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			list, isList := strings.CutPrefix(name, "@")
			return present[name] || isList && slices.ContainsFunc(words(list), func(word string) bool { return present[word] })
		})
	}
	suspect := func(rule string, found bool) {
		if found {
			s.record(match{rule, true})
		}
	}
	for _, row := range tsv.Rows(tableText("suspects.tsv"), 3) {
		suspect(row[0], anyPresent(row[1]) && anyPresent(row[2]))
	}
	const longestCommand = 16 // in words
	for i := 0; i < len(tokens) && s.spend(0); i++ {
		c := command{name: programName(tokens[i]), args: tokens[i+1 : min(i+longestCommand, len(tokens))]}
		// The families name everyday programs, so there the words must stand in order.
		s.apart(func(inner *scope) string { inner.matchPatterns(c); return "" })
		s.matchBans(c)
		for _, p := range s.patternsOf(c.name) {
			// "format" is an everyday word.
			suspect(p.rule, !isFamily(p.rule) && anyPresent(strings.ToLower(strings.ReplaceAll(p.subcommands, ",", " "))) &&
				(p.target != "drive" || s.spend(len(tokens)) && s.hasTarget(p.target, tokens)))
		}
		suspect(databaseDestroy, (present["drop"] || present["truncate"]) && slices.Contains(queryTools.find(c.name), ""))
	}
	suspect(pipeToShell, present[downloaded])
	suspect(rawDiskWrite, strings.Contains(text, ">") && slices.ContainsFunc(tokens, s.isDisk))
	suspect(forkBomb, looksLikeForkBomb(text))
	return derived(text)
}
