package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

// parallel follows GNU parallel, which makes shell text of a template and one item from each of its sources.
func (s *scope) parallel(c command) string {
	a := parseOptions(c.args, words("parallel-value"), leading)
	if a.has("--dry-run", "--dryrun") {
		return unknown
	}
	template, sources := s.parallelSources(a, c.stdin)
	if a.has("-q", "--quote") {
		template = lists.Map(template, quoted)
	}
	line := strings.Join(template, " ")
	for _, placeholder := range a.values("-I") {
		line = strings.ReplaceAll(line, placeholder, "{}")
	}
	if c.name == "sem" || a.has("--pipe", "--semaphore") {
		return s.process().runPOSIX(line, c.stdin)
	}
	var output strings.Builder
	var choose func(chosen []string)
	choose = func(chosen []string) {
		if len(chosen) == len(sources) {
			output.WriteString(s.process().runPOSIX(s.fillTemplate(line, chosen), ""))
			return
		}
		for _, item := range orElse(sources[len(chosen)], unknown) {
			s.nested(len(item), func() string { choose(append(slices.Clip(chosen), item)); return "" })
			if s.exhausted() {
				return
			}
		}
	}
	choose(nil)
	return output.String()
}

// parallelSources separates the command from the lists after ":::" and the files after "::::".
func (s *scope) parallelSources(a arguments, stdin string) (template []string, sources [][]string) {
	for _, file := range a.values("-a", "--arg-file") {
		sources = append(sources, items(s.contents(file, stdin)))
	}
	mark := ""
	for _, word := range a.operands {
		switch bare := strings.TrimSuffix(word, "+"); {
		case bare == ":::":
			mark, sources = bare, append(sources, nil)
		case bare == "::::":
			mark = bare
		case mark == ":::":
			sources[len(sources)-1] = append(sources[len(sources)-1], word)
		case mark == "::::":
			sources = append(sources, items(s.contents(word, stdin)))
		default:
			template = append(template, word)
		}
	}
	if len(sources) == 0 {
		sources = [][]string{items(stdin)}
	}
	return template, sources
}

// fillTemplate puts the items, quoted, where the template asks for them, or else at its end. With no template they are the command.
func (s *scope) fillTemplate(line string, chosen []string) string {
	if line == "" || line == "{}" {
		return strings.Join(chosen, " ")
	}
	all := strings.Join(lists.Map(chosen, quoted), " ")
	if !s.spend(len(line) + strings.Count(line, "{")*len(all)) {
		return unknown
	}
	pairs := []string{"{}", all, "{.}", all, "{//}", all + "/..", "{/}", someFile, "{/.}", someFile}
	for i, item := range chosen {
		pairs = append(pairs, "{"+strconv.Itoa(i+1)+"}", quoted(item))
	}
	if filled := strings.NewReplacer(pairs...).Replace(line); filled != line {
		return filled
	}
	return line + " " + all
}

// quoted returns a word as shell text. A plain one stays bare, so that it may stand inside a template's own quotes.
func quoted(word string) string {
	if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`;&|<>()#") {
		return shell.Quote(word)
	}
	return word
}
