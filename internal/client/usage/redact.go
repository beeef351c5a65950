package usage

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/shell"
)

// Redacted returns the call as it may be shown to others: with credentials masked, and without what its command writes to files.
func (c Call) Redacted() Call {
	c.Input = slices.Clone(c.Input)
	for i, f := range c.Input {
		if f.Name == "command" {
			f.Value = withoutContent(f.Value)
		}
		if f.IsString {
			c.Input[i].Value = secret.Mask(f.Value)
		}
	}
	return c
}

// runsDocument lists the programs to which a here-document is more of the command, so that rules and the guard judge it.
var runsDocument = []string{"sh", "bash", "zsh", "dash", "ssh", "psql", "mysql", "sqlite3"}

// withoutContent replaces here-documents, and the words that echo or printf send to a file.
func withoutContent(command string) string {
	if !strings.Contains(command, "<<") && !strings.Contains(command, "echo") && !strings.Contains(command, "printf") {
		return command
	}
	file, err := shell.Parse(command)
	if err != nil {
		if start := strings.Index(command, "<<"); start >= 0 {
			first, _, _ := strings.Cut(command[start:], "\n")
			return command[:start] + first
		}
		return command
	}
	var spans [][2]int
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe && slices.ContainsFunc(arguments(node.Y), func(w *syntax.Word) bool { return w.Lit() == "tee" }) {
				spans = append(spans, printed(node.X)...)
			}
		case *syntax.Stmt:
			for _, redirect := range node.Redirs {
				spans = append(spans, contentOf(command, node, redirect)...)
			}
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done && span[0] < span[1] && span[1] <= len(command) {
			out.WriteString(command[done:span[0]] + omitted)
			done = span[1]
		}
	}
	return out.String() + command[done:]
}

func contentOf(command string, statement *syntax.Stmt, r *syntax.Redirect) [][2]int {
	switch name := program(statement); {
	case r.Hdoc != nil && !slices.Contains(runsDocument, name):
		// The parser's document runs to the end of its delimiter, which stays.
		start := int(r.Hdoc.Pos().Offset())
		return [][2]int{{start, start + strings.LastIndexByte(shell.Source(command, r.Hdoc), '\n')}}
	case r.Op == syntax.WordHdoc && (name == "cat" || name == "tee"):
		return [][2]int{{int(r.Word.Pos().Offset()), int(r.Word.End().Offset())}}
	case r.N == nil && slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op):
		return printed(statement)
	}
	return nil
}

// printed returns where the words are that a statement, or the group that it is, gives to echo or printf.
// A word that runs a command stays, for the rules to see.
func printed(statement *syntax.Stmt) (spans [][2]int) {
	for node := range syntax.Preorder(statement) {
		if inner, is := node.(*syntax.Stmt); is && (program(inner) == "echo" || program(inner) == "printf") {
			for _, word := range arguments(inner)[1:] {
				if !runsCommand(word) {
					spans = append(spans, [2]int{int(word.Pos().Offset()), int(word.End().Offset())})
				}
			}
		}
	}
	return spans
}

func runsCommand(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		if _, is := node.(*syntax.Stmt); is {
			return true
		}
	}
	return false
}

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
