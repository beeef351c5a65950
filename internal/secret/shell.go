package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Omitted stands for private text that has been left out.
const Omitted = "omitted"

// MaskCommand returns a shell command as it may be shown to others: with credentials masked, and without the text that it
// writes to files or feeds to programs.
func MaskCommand(command string) string { return Mask(withoutContent(command)) }

var (
	// label matches what stays of an argument: an option, or the name before a value.
	label       = regexp.MustCompile(`^(?:--[a-z][a-z-]*(?:=|$)|-[a-z-]+=|-\w|-+$|[A-Z][A-Z0-9_]*=\b)`)
	isExpansion = regexp.MustCompile(`^"?\$(?:[A-Z_]+|\{\w+\})"?$`).MatchString
	firstWord   = regexp.MustCompile(`^[A-Za-z][\w.-]* `)
)

// redaction collects the spans to omit from a command.
type redaction struct {
	command string
	edits   []text.Edit
	// signsIn is set once some part of it signs in or stores a secret.
	signsIn bool
}

// withoutContent replaces here-documents, what a command prints into a file or a program, the arguments of one
// that signs in or stores a secret, and passwords in SQL.
func withoutContent(command string) string {
	file, err := shell.Parse(command)
	if err != nil {
		if start := strings.Index(command, "<<"); start >= 0 {
			first, _, _ := strings.Cut(command[start:], "\n")
			command = command[:start] + first
		}
		if mentioned(command) {
			return firstWord.FindString(command) + Omitted
		}
		return command
	}
	r := redaction{command: command}
	for node := range syntax.Preorder(file) {
		if statement, is := node.(*syntax.Stmt); is {
			r.statement(statement)
		}
	}
	hasSQL, document := inSQL(command) != nil, (*syntax.Word)(nil)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			document = node.Hdoc
		case *syntax.Word:
			if hasSQL && node == document {
				r.omitIn(node, inSQL(body(r.literal(node))))
			} else if hasSQL {
				r.omitIn(node, inSQL(r.literal(node)))
			}
		case *syntax.Assign:
			if r.signsIn && node.Value != nil {
				r.omit(node.Value, 0)
			}
		case *syntax.CallExpr:
			if r.signsIn && len(node.Args) > 2 && node.Args[1].Lit() == "=" { // a variable of PowerShell
				r.arguments(node.Args[2:])
			}
		}
	}
	return text.Edited(command, r.edits)
}

func (r *redaction) statement(statement *syntax.Stmt) {
	pipe, isPair := statement.Cmd.(*syntax.BinaryCmd)
	if isPair && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) &&
		!vocabulary.Has("everyday", program(pipe.Y)) && !r.keeps(pipe.Y, pipe.X) {
		r.printed(pipe.X, credentialsOf(pipe.Y) >= 0)
	}
	words := arguments(statement)
	if from := credentialsOf(statement); from >= 0 {
		r.signsIn = true
		r.arguments(words[from:])
		r.printed(statement, false)
	}
	if slices.ContainsFunc(words, func(w *syntax.Word) bool { return vocabulary.Has("shell", path.Base(w.Lit())) }) {
		for _, word := range words {
			if script := r.literal(word); strings.Contains(script, " ") && mentioned(script) {
				r.omit(word, 0)
			}
		}
	}
	for _, redirect := range statement.Redirs {
		switch op := redirect.Op; {
		case redirect.Hdoc != nil && !r.keeps(statement, redirect.Hdoc):
			r.omitIn(redirect.Hdoc, []Span{{End: len(body(shell.Source(r.command, redirect.Hdoc)))}})
		case op == syntax.WordHdoc && !r.keeps(statement, redirect.Word):
			r.omit(redirect.Word, 0)
		case redirect.N == nil && slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, op):
			r.printed(statement, false)
		}
	}
}

// keeps reports whether a statement's input stays, as more of the command.
func (r *redaction) keeps(statement *syntax.Stmt, input syntax.Node) bool {
	return (vocabulary.Has("shell", program(statement)) || vocabulary.Has("runs-input", program(statement))) &&
		!mentioned(shell.Source(r.command, statement)+" "+shell.Source(r.command, input))
}

// credentialsOf returns the first of a statement's words that may be a credential, or -1.
func credentialsOf(statement *syntax.Stmt) int {
	words, name := lists.Map(arguments(statement), (*syntax.Word).Lit), program(statement)
	if vocabulary.Has("everyday", name) || vocabulary.Has("shell", name) && slices.Contains(words, "--login") ||
		name == "git" && !slices.Contains(words, "config") && !slices.Contains(words, "credential") {
		return -1
	}
	return firstCredential(words)
}

// printed omits what a statement, or any within it, gives to echo or the like. If its output is a credential, every quoted word goes,
// since a script can print one, and to PowerShell a string alone does.
func (r *redaction) printed(statement *syntax.Stmt, isCredential bool) {
	for node := range syntax.Preorder(statement) {
		if inner, is := node.(*syntax.Stmt); is {
			for i, word := range arguments(inner) {
				if i > 0 && vocabulary.Has("printer", program(inner)) || isCredential && word.Lit() == "" {
					r.omit(word, 0)
				}
			}
		}
	}
}

func (r *redaction) arguments(words []*syntax.Word) {
	for _, word := range words {
		r.omit(word, len(label.FindString(shell.Source(r.command, word))))
	}
}

// omit takes a word, but for its first kept bytes. A variable stays, and so do the commands that the word runs, for the rules to see.
func (r *redaction) omit(word *syntax.Word, kept int) {
	switch written, literal := shell.Source(r.command, word), r.literal(word); {
	case isExpansion(written[kept:]):
	case written == literal:
		r.omitIn(word, []Span{{Start: kept, End: len(written)}})
	default:
		r.omitIn(word, wordSpans(literal, kept))
	}
}

func (r *redaction) omitIn(word *syntax.Word, spans []Span) {
	for _, span := range spans {
		if start := int(word.Pos().Offset()); span.Start < span.End {
			r.edits = append(r.edits, text.Edit{Start: start + span.Start, End: start + span.End, With: Omitted})
		}
	}
}

// literal returns a word as it is written, with blanks in place of the commands that it runs.
func (r *redaction) literal(word *syntax.Word) string {
	text := []byte(shell.Source(r.command, word))
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			at := min(len(text), int(node.Pos().Offset()-word.Pos().Offset()))
			copy(text[at:], strings.Repeat(" ", len(shell.Source(r.command, node))))
			return false
		}
		return true
	})
	return string(text)
}

// body cuts off a here-document's delimiter, which the parser counts as part of it.
func body(document string) string { return document[:max(0, strings.LastIndexByte(document, '\n'))] }

func arguments(statement *syntax.Stmt) []*syntax.Word {
	if call, is := statement.Cmd.(*syntax.CallExpr); is {
		return call.Args
	}
	return nil
}

func program(statement *syntax.Stmt) string {
	if words := arguments(statement); len(words) > 0 {
		return path.Base(words[0].Lit())
	}
	return ""
}
