// Package powershell reads PowerShell far enough to tell commands from data.
//
// It knows quoting, comments, pipelines, assignments and nesting. It has no grammar of
// expressions or statements: `if ($a -eq 1) { b }` is a command named if, with two words.
package powershell

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// Script is a sequence of statements.
type Script []Pipeline

// Pipeline is one statement.
type Pipeline struct {
	// Target is the variable, with its "$", or the key of a hash table that takes the output.
	// The variable of a foreach loop counts too.
	Target   string
	Append   bool // the operator is += or its like
	Commands []Command
}

// Command is a command or an expression.
type Command struct {
	// Invokes is set if the first word names something to run, and is not just a value.
	Invokes   bool
	Words     []Word
	Redirects []Word // the files that take its output
}

// Word is the parts that stand together with no space, or with only a comma, between them.
type Word []Part

// Part is a piece of a word.
type Part struct {
	Kind Kind
	Text string // without quotes, escapes or a variable's sigil
	Body Script
}

// Kind is the kind of a part.
type Kind uint8

// The kinds of part.
const (
	Bare     Kind = iota
	Quoted        // text in a string
	Variable      // $name, ${name} or @name
	Group         // (...), $(...) or @(...)
	Block         // {...}
	Table         // @{...}
	Comma
)

const maxDepth = 200

var errUnbalanced = errors.New("a quote, comment or bracket is not balanced")

// statementKeywords start the statements that end at a closing brace, with no separator after it.
var statementKeywords = strings.Fields("if elseif else foreach for while do " +
	"switch try catch finally trap function filter class enum begin process end")

// plainPunctuation replaces the typographic quotes, dashes and spaces that PowerShell takes for plain ones, and evens out line ends.
var plainPunctuation = strings.NewReplacer("–", "-", "—", "-", "―", "-", "‘", "'", "’", "'", "‚", "'", "‛", "'",
	"“", `"`, "”", `"`, "„", `"`, "\u00a0", " ", "\ufeff", " ", "\r\n", "\n", "\r", "\n")

// Parse reads a script. Text that is too long or too deeply nested gives shell.ErrTooLarge.
func Parse(text string) (Script, error) {
	if len(text) > shell.MaxBytes {
		return nil, shell.ErrTooLarge
	}
	p := &parser{rest: plainPunctuation.Replace(text)}
	script := p.script("", false)
	if p.err != nil {
		return nil, p.err
	}
	return script, nil
}

type parser struct {
	rest  string
	depth int
	err   error
}

// fail records the first error and drops the input, which ends every loop.
func (p *parser) fail(err error) {
	p.rest, p.err = "", cmp.Or(p.err, err)
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// at reports whether the next byte is one of those.
func (p *parser) at(bytes string) bool {
	return p.rest != "" && strings.IndexByte(bytes, p.rest[0]) >= 0
}

// through returns the text before end, and moves past it.
func (p *parser) through(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found {
		p.fail(errUnbalanced)
	}
	return text
}

// skip passes over comments, continued lines and those bytes.
func (p *parser) skip(blanks string) {
	for {
		switch p.rest = strings.TrimLeft(p.rest, blanks); {
		case p.take("`\n"): // the line goes on
		case p.take("<#"):
			p.through("#>")
		case p.at("#"):
			line, _, _ := strings.Cut(p.rest, "\n")
			p.rest = p.rest[len(line):]
		default:
			return
		}
	}
}

// script reads statements through the closing bracket, or to the end if there is none.
func (p *parser) script(closer string, isTable bool) Script {
	if p.depth++; p.depth > maxDepth {
		p.fail(shell.ErrTooLarge)
	}
	defer func() { p.depth-- }()
	var script Script
	for {
		switch p.skip(" \t\n;"); {
		case p.take("&&") || p.take("||"): // they only join pipelines
		case p.rest == "" && closer == "" || closer != "" && p.take(closer):
			return script
		case p.rest == "" || p.at(")}|"):
			p.fail(errUnbalanced)
			return nil
		default:
			script = append(script, p.pipeline(isTable))
		}
	}
}

func (p *parser) pipeline(inTable bool) Pipeline {
	var pipeline Pipeline
	pipeline.Target, pipeline.Append = p.target(inTable)
	for {
		pipeline.Commands = append(pipeline.Commands, p.command())
		if p.skip(" \t\n"); strings.HasPrefix(p.rest, "||") || !p.take("|") {
			return pipeline
		}
		p.skip(" \t\n")
	}
}

// target reads the left side of an assignment, if one comes next.
func (p *parser) target(inTable bool) (name string, appends bool) {
	const lookahead = 200
	head := p.rest[:min(len(p.rest), lookahead)]
	left, _, found := strings.Cut(head, "=")
	length := len(left) + len("=")
	if before, _, loops := strings.Cut(head, " in "); loops && (!found || len(before) < len(left)) {
		left, found, length = before, true, len(before)+len(" in ")
	}
	name = strings.TrimRight(left, "+-*/?")
	appends, name = name != left, strings.TrimSpace(name)
	if strings.HasPrefix(name, "[") { // a type
		name = strings.TrimSpace(name[strings.LastIndexByte(name, ']')+1:])
	}
	isVariable := strings.HasPrefix(name, "$") && !strings.Contains(strings.ReplaceAll(name, ", ", ","), " ")
	if !found || strings.ContainsAny(left, "\n;|&(){}#") || !inTable && !isVariable {
		return "", false
	}
	p.rest = p.rest[length:]
	p.skip(" \t\n")
	return strings.Trim(name, `'"`), appends
}

func (p *parser) command() Command {
	var c Command
	if !strings.HasPrefix(p.rest, "&&") {
		dotsBlock := strings.HasPrefix(p.rest, ".(") || strings.HasPrefix(p.rest, ".{")
		c.Invokes = p.take("&") || p.take(". ") || dotsBlock && p.take(".")
	}
	for {
		if p.skip(" \t"); p.rest == "" || p.at("\n;|&)}") {
			return c
		}
		if p.redirect(&c) || p.take("--%") {
			continue
		}
		isName := len(c.Words) == 0 && !p.at(`$@("'{[-+!,0123456789`)
		word := p.word(isName)
		c.Invokes, c.Words = c.Invokes || isName, append(c.Words, word)
		if last := word[len(word)-1]; last.Kind == Block {
			keyword := strings.ToLower(c.Words[0][0].Text)
			if keyword == "switch" || keyword == "enum" {
				markLabels(last.Body)
			}
			if slices.Contains(statementKeywords, keyword) {
				return c
			}
		}
	}
}

// markLabels is for a block whose statements start with a name that is no command.
func markLabels(body Script) {
	for _, pipeline := range body {
		pipeline.Commands[0].Invokes = false
	}
}

func (p *parser) redirect(c *Command) bool {
	if p.at("123456*") && strings.HasPrefix(p.rest[1:], ">") {
		p.rest = p.rest[1:]
	}
	if !p.take(">") {
		return false
	}
	if p.take("&1") || p.take("&2") {
		return true
	}
	p.take(">")
	p.skip(" \t")
	c.Redirects = append(c.Redirects, p.word(false))
	return true
}
