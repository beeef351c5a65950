package guard

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// text expands a word that is not split, and judges the commands in it.
func (s *scope) text(word *syntax.Word, stdin string) string {
	return s.withinBudget(shell.Unquote(word, s.expander(stdin)))
}

// arguments expands words into the arguments that a program gets.
func (s *scope) arguments(written []*syntax.Word, stdin string) []string {
	expand := s.expander(stdin)
	splitting := func(part syntax.WordPart, quoted bool) string {
		value := expand(part, quoted)
		switch part.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			if !quoted {
				return splitFields(value)
			}
		}
		return value
	}
	argv := make([]string, 0, len(written))
	for _, word := range written {
		for _, alternative := range s.braces(word) {
			value := s.withinBudget(shell.Unquote(alternative, splitting))
			if strings.HasPrefix(value, inlineFile) {
				argv = append(argv, value)
			} else if strings.Trim(value, separator) != "" || slices.ContainsFunc(alternative.Parts, isQuoted) {
				s.spend(stepCost * strings.Count(value, separator))
				argv = slices.AppendSeq(argv, strings.SplitSeq(strings.Trim(value, separator), separator))
			}
		}
	}
	return argv
}

// splitFields puts a separator in place of each run of blanks, those at the ends included.
func splitFields(value string) string {
	const edge = "x"
	split := strings.Join(fields(edge+value+edge), separator)
	return split[len(edge) : len(split)-len(edge)]
}

func isQuoted(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	}
	return false
}

// braces returns the words that {a,b} makes of a word. Of a range such as {1..9} it takes the two ends.
func (s *scope) braces(word *syntax.Word) []*syntax.Word {
	const maxBraces = 64
	opening := 0
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			opening += strings.Count(literal.Value, "{")
		}
	}
	if opening > maxBraces {
		s.exhaust()
	}
	if opening == 0 || s.exhausted() {
		return []*syntax.Word{word}
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	return s.alternatives(split.Parts)
}

func (s *scope) alternatives(parts []syntax.WordPart) []*syntax.Word {
	for i, part := range parts {
		brace, found := part.(*syntax.BraceExp)
		if !found {
			continue
		}
		var all []*syntax.Word
		for _, element := range brace.Elems {
			if s.spend(stepCost * len(parts)) {
				all = append(all, s.alternatives(slices.Concat(parts[:i], element.Parts, parts[i+1:]))...)
			}
		}
		return all
	}
	return []*syntax.Word{{Parts: parts}}
}

func (s *scope) expander(stdin string) shell.Expander {
	return func(part syntax.WordPart, _ bool) string {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			return unescape(part.Value)
		case *syntax.ParamExp:
			return s.withinBudget(s.parameter(part, stdin))
		case *syntax.CmdSubst:
			return strings.TrimRight(s.subshell().statements(part.Stmts, stdin), "\n")
		case *syntax.ProcSubst:
			return inlineFile + s.subshell().statements(part.Stmts, stdin)
		case *syntax.ExtGlob:
			if part.Op != syntax.GlobExcept {
				return someFile
			}
			return "*"
		}
		s.statementsWithin(part, stdin)
		return unknown
	}
}

func (s *scope) parameter(p *syntax.ParamExp, stdin string) string {
	transformed := p.Excl || p.Length || p.Slice != nil || p.Repl != nil || len(p.Modifiers) > 0
	if p.Param == nil || transformed {
		s.statementsWithin(p, stdin)
		return unknown
	}
	if p.Index != nil {
		s.statementsWithin(p.Index, stdin)
	}
	value := s.positional(p.Param.Value)
	if p.Exp == nil {
		return value
	}
	operand := s.text(p.Exp.Word, stdin)
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value == "" {
			return operand
		}
		return value
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if value == "" {
			return ""
		}
		return operand
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if !strings.ContainsAny(operand, "*?[") {
			return strings.TrimSuffix(value, operand)
		}
	}
	return derived(value, operand)
}

// positional returns $1 or $@, or else the variable of that name.
func (s *scope) positional(name string) string {
	switch n, err := strconv.Atoi(name); {
	case (name == "@" || name == "*") && len(s.params) > 0:
		return strings.Join(s.params[1:], separator)
	case err == nil && n >= 0 && n < len(s.params):
		return s.params[n]
	}
	return s.get(name)
}

// unescape reads the backslash escapes of $'...', echo -e and printf. A NUL ends a line.
func unescape(text string) string {
	var plain strings.Builder
	for {
		before, escape, found := strings.Cut(text, `\`)
		if plain.WriteString(before); !found || escape == "" {
			return plain.String()
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], '\'')
		switch {
		case err == nil:
			plain.WriteString(withoutMarks(string(r)))
			text = rest
		case escape[0] == '0':
			plain.WriteByte('\n')
			text = escape[1:]
		default:
			text = escape
		}
	}
}
