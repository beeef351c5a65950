package permission

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// asWritten joins words with the quotes and blanks that they had.
func asWritten(words []word) string {
	text := make([]byte, 0, 256) // most commands fit on the stack
	for i, w := range words {
		if i > 0 {
			text = append(text, w.gap...)
		}
		text = append(text, w.raw...)
	}
	return string(text)
}

func texts(words []word) []string { return lists.Map(words, func(w word) string { return w.text }) }

// withProgram returns the words as written, but for the first.
func withProgram(program string, words []word) string {
	return program + strings.TrimPrefix(asWritten(words), words[0].raw)
}

var (
	wrappers   = readTable("wrappers")
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*\+?=`)
)

func (w word) assigns() bool { return strings.Contains(w.raw, "=") && assignment.MatchString(w.raw) }

func withoutAssignments(words []word) []word {
	for len(words) > 0 && words[0].assigns() {
		words = words[1:]
	}
	return words
}

// unwrap returns the command that the wrapper of that name runs, or nil.
func unwrap(name string, words []word) []word {
	options, isWrapper := wrappers[name]
	if !isWrapper {
		return nil
	}
	operands, _ := strconv.Atoi(options[0]) // the table starts each line with a number
	for i := 1; i < len(words); i++ {
		switch text := words[i].text; {
		case slices.Contains(options, "!"+text):
			return nil
		case slices.Contains(options[1:], text):
			i++
		case strings.HasPrefix(text, "-"): // an option with no value
		case operands > 0:
			operands--
		default:
			return words[i:]
		}
	}
	return nil
}

// mostWrappers bounds the work on a line that is nothing but wrappers.
const mostWrappers = 32

// layers returns the part, and each command inside it that deny and ask rules see.
func (p part) layers() (layers [][]word) {
	for words := p.words; len(words) > 0 && len(layers) < mostWrappers; {
		layers = append(layers, words)
		if rest := withoutAssignments(words); len(rest) < len(words) {
			words = rest
		} else {
			words = unwrap(path.Base(words[0].text), words)
		}
	}
	return layers
}

// innermost returns the last of the layers, or nil.
func (p part) innermost() []word { return lists.Last(p.layers()) }

// command returns the program and arguments that the client's path checks see.
func (p part) command() []word {
	words := p.words[p.assigned:]
	for len(words) > 0 && listed("path-wrappers", words[0].text) {
		inner := withoutAssignments(unwrap(words[0].text, words))
		if len(inner) == 0 {
			break
		}
		words = inner
	}
	return words
}

type spellings []spelling

func (s *spellings) add(text string) {
	if !slices.ContainsFunc(*s, func(known spelling) bool { return known.text == text }) {
		*s = append(*s, spell(text))
	}
}

func (s spellings) match(r *Rule) bool { return slices.ContainsFunc(s, r.command.matches) }

// spellingsToRestrict returns the readings of a part that deny and ask rules are tried on.
func (p part) spellingsToRestrict() (all spellings) {
	for _, words := range p.layers() {
		plain := strings.Join(texts(words), " ")
		all.add(asWritten(words))
		all.add(plain)
		if slices.ContainsFunc(words, word.mayVanish) {
			all.add(strings.Join(texts(slices.DeleteFunc(slices.Clone(words), word.mayVanish)), " "))
		}
		if program := words[0].text; strings.Contains(program, "/") && !assignment.MatchString(program) {
			all.add(withProgram(path.Base(program), words))
			all.add(path.Base(program) + plain[len(program):])
		}
	}
	return all
}

var (
	plainValue     = regexp.MustCompile(`^[\w./:-]+$`)
	locale         = regexp.MustCompile(`^(C|POSIX|[a-z]{2,3}_[A-Z]{2})(\.(?i:utf-?8))?$`)
	wrapperOptions = regexp.MustCompile(`^(timeout( -[sk] ?\S+| --[\w-]+(=\S+)?| -v)* ` +
		`[\d.]+[smhd]?|nice( -n -?\d+| -\d+)?|stdbuf( -[ioe]\w+)+|command( -p)?|[^tsc]\w+|time)$`)
)

// seenByAllowRules returns the part without the assignments and wrappers that allow rules see through.
func (p part) seenByAllowRules() []word {
	words := p.words
	for range p.assigned {
		name, value, _ := strings.Cut(words[0].raw, "=")
		harmless := listed("variables", name) || listed("locale-variables", name) && locale.MatchString(value)
		if !harmless || !plainValue.MatchString(value) {
			return words
		}
		words = words[1:]
	}
	for len(words) > 0 && listed("allow-wrappers", words[0].text) {
		inner := unwrap(words[0].text, words)
		if inner == nil || !wrapperOptions.MatchString(strings.Join(texts(words[:len(words)-len(inner)]), " ")) {
			break
		}
		words = inner
	}
	return words
}

func (p part) setsUnknownVariable() bool { return p.assigned > len(p.words)-len(p.seenByAllowRules()) }

// approves reports whether an allow rule matches a part.
func approves(p part) func(*Rule) bool {
	var all, fed spellings
	all.add(asWritten(p.words))
	if words := p.seenByAllowRules(); len(words) > 0 {
		all.add(asWritten(words))
		if !strings.ContainsAny(words[0].text, " \t") {
			all.add(withProgram(words[0].text, words))
		}
		if words[0].text == "xargs" {
			fed.add(asWritten(words[1:]))
		}
	}
	return func(r *Rule) bool { return all.match(r) || r.command.bare != "" && fed.match(r) }
}

// exclusionSpellings returns the readings of a part that sandbox.excludedCommands is tried on.
func (p part) exclusionSpellings() (all spellings) {
	for _, words := range p.layers() {
		all.add(asWritten(words))
		if p.setsUnknownVariable() || !listed("exclusion-wrappers", words[0].text) && !words[0].assigns() {
			break
		}
	}
	return all
}

// wholeSpellings returns the readings of a whole line that deny and ask rules are tried on.
func (l *line) wholeSpellings() (all spellings) {
	all.add(l.flat)
	if l.opaque != "" {
		all.add(l.text)
	}
	if len(l.parts) > 0 {
		first := l.parts[0]
		for _, inner := range [][]word{first.words[first.assigned:], first.seenByAllowRules()} {
			all.add(strings.TrimPrefix(l.flat, collapseBlanks(asWritten(first.words[:len(first.words)-len(inner)]))+" "))
		}
	}
	if l.piped {
		for stage := range strings.SplitSeq(l.flat, " | ") {
			all = append(all, spell(stage))
		}
	}
	return all
}
