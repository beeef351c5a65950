package powershell

import (
	"strings"
	"unicode"
)

const wordEnds = " \t\n;|&)}>"

// word reads at least one part. A command's name ends at a bracket, as in iex(irm x).
func (p *parser) word(isName bool) Word {
	var word Word
	for {
		if ahead := strings.TrimLeft(p.rest, " \t"); strings.HasPrefix(ahead, ",") {
			p.rest = ahead[1:]
			p.skip(" \t\n")
			word = append(word, Part{Kind: Comma})
			continue
		}
		if p.rest == "" || p.at(wordEnds) || strings.HasPrefix(p.rest, "`\n") || isName && p.at("({") {
			if len(word) == 0 {
				return Word{{Kind: Quoted}}
			}
			return word
		}
		if word = p.parts(word); word[len(word)-1].Kind == Block && !p.at(".") {
			return word
		}
	}
}

// parts appends the next string, bracket, variable or run of plain text.
func (p *parser) parts(word Word) Word {
	startsValue := len(word) == 0 || word[len(word)-1].Kind == Comma
	switch {
	case p.hereString("@'"):
		return append(word, Part{Kind: Quoted, Text: strings.TrimPrefix(p.through("\n'@"), "\n")})
	case p.hereString(`@"`):
		return p.expandable(word, "\n\"@")
	case p.take("'"):
		var text strings.Builder
		for text.WriteString(p.through("'")); p.take("'"); {
			text.WriteString("'" + p.through("'"))
		}
		return append(word, Part{Kind: Quoted, Text: text.String()})
	case p.take(`"`):
		return p.expandable(word, `"`)
	case p.take("(") || p.take("@("):
		return append(word, Part{Kind: Group, Body: p.script(")", false)})
	case p.take("@{"):
		return append(word, Part{Kind: Table, Body: p.script("}", true)})
	case p.take("{"):
		return append(word, Part{Kind: Block, Body: p.script("}", false)})
	case p.at("$") || p.at("@") && startsValue:
		if part, ok := p.expansion(); ok {
			return append(word, part)
		}
	}
	var text strings.Builder
	for p.rest != "" && (text.Len() == 0 || !p.at(wordEnds+`'"({$@,`) && !strings.HasPrefix(p.rest, "`\n")) {
		p.character(&text)
	}
	return append(word, Part{Kind: Bare, Text: text.String()})
}

// hereString moves to the line end after the opener, if a here-string starts here.
func (p *parser) hereString(opener string) bool {
	rest, found := strings.CutPrefix(p.rest, opener)
	if rest = strings.TrimLeft(rest, " \t"); !found || !strings.HasPrefix(rest, "\n") {
		return false
	}
	p.rest = rest
	return true
}

// expandable reads the rest of a string in which variables and $(...) count.
func (p *parser) expandable(word Word, closer string) Word {
	var text strings.Builder
	for {
		switch {
		case p.rest == "":
			p.fail(errUnbalanced)
			return append(word, Part{Kind: Quoted})
		case closer == `"` && p.take(`""`):
			text.WriteByte('"')
			continue
		case p.take(closer):
			return append(word, Part{Kind: Quoted, Text: text.String()})
		case p.at("$"):
			if part, ok := p.expansion(); ok {
				word = append(word, Part{Kind: Quoted, Text: text.String()}, part)
				text.Reset()
				continue
			}
		}
		p.character(&text)
	}
}

// character copies one byte, or what a backtick and the next byte stand for.
func (p *parser) character(text *strings.Builder) {
	escaped := len(p.rest) > 1 && p.take("`")
	if i := strings.IndexByte("nrt", p.rest[0]); escaped && i >= 0 {
		text.WriteByte("\n\n\t"[i])
	} else {
		text.WriteByte(p.rest[0])
	}
	p.rest = p.rest[1:]
}

// expansion reads the variable or subexpression at a sigil, if there is one.
func (p *parser) expansion() (Part, bool) {
	switch {
	case p.take("$("):
		return Part{Kind: Group, Body: p.script(")", false)}, true
	case p.take("${"):
		return Part{Kind: Variable, Text: p.through("}")}, true
	}
	rest := strings.TrimLeftFunc(p.rest[1:], func(r rune) bool { return r == '_' || r == ':' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	name := p.rest[1 : len(p.rest)-len(rest)]
	if name == "" {
		return Part{}, false
	}
	p.rest = rest
	return Part{Kind: Variable, Text: name}, true
}
