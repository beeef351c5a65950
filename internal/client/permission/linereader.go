package permission

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
)

// reader walks a line's tree.
type reader struct {
	line
	place     Place
	variables map[string]*string // nil for a value that only a run could tell
	unfilled  bool               // variables stay as written
	prefix    []word             // keywords that the client takes for the next command's wrappers
	cuts      []text.Edit        // that make the line flat
	branches  int                // the subshells, conditions and pipes round the statement being read
	pipes     int                // read so far
	depth     int                // of conditions, loops and substitutions round the statement being read
}

func (r *reader) file(file *syntax.File) {
	if construct := opaqueText(r.text); construct != "" {
		r.distrust(construct)
	}
	r.notPlain = isNotPlain(r.text)
	r.statements(file.Stmts)
	r.comments(file.Last)
}

func (r *reader) comments(comments []syntax.Comment) {
	for _, comment := range comments {
		r.cut(comment.Pos(), comment.End(), "")
	}
}

func (r *reader) statements(statements []*syntax.Stmt) {
	for _, statement := range statements {
		r.statement(statement)
	}
}

func (r *reader) statement(statement *syntax.Stmt) {
	r.background = r.background || statement.Background
	r.comments(statement.Comments)
	var p part
	switch command := statement.Cmd.(type) {
	case nil: // only redirections
	case *syntax.CallExpr:
		p = r.call(command)
	case *syntax.DeclClause:
		p = r.declaration(command)
	case *syntax.TestClause:
		p.words = []word{{raw: "[[", text: "[["}}
		r.nested(command)
	default:
		if r.compound(command); len(statement.Redirs) > 0 {
			r.markOpaque("a redirected group")
		}
	}
	for _, redirection := range statement.Redirs {
		r.staysConfined = r.staysConfined || redirection.Op != syntax.DplOut
		p.redirects = append(p.redirects, r.redirect(redirection)...)
		call, simple := statement.Cmd.(*syntax.CallExpr)
		if simple && redirection.Op != syntax.WordHdoc && call.End().After(redirection.Pos()) {
			r.wordsAfter(redirection, call)
		}
	}
	if len(p.words)+len(p.redirects) > 0 {
		p.stage, p.branches = r.pipes, r.branches
		r.parts = append(r.parts, p)
	}
}

func (r *reader) wordsAfter(redirection *syntax.Redirect, call *syntax.CallExpr) {
	if redirection.Pos().After(call.Pos()) {
		r.markOpaque("words after a redirection")
	} else {
		r.doubt = "a redirection before its command"
	}
}

func (r *reader) compound(command syntax.Command) {
	switch command := command.(type) {
	case *syntax.BinaryCmd:
		r.binary(command)
	case *syntax.Subshell:
		r.doubt, r.staysConfined = "a subshell", true
		r.branch(command.Stmts...)
	case *syntax.TimeClause:
		if r.notPlain = true; command.Stmt != nil {
			r.prefix = append(r.prefix, word{raw: "time", text: "time"})
			r.statement(command.Stmt)
		}
		if command.PosixFormat {
			r.doubt = "time -p"
		}
	case *syntax.IfClause:
		for r.notPlain = true; command != nil; command = command.Else {
			r.body(slices.Concat(command.Cond, command.Then)...)
		}
	case *syntax.WhileClause:
		r.notPlain = true
		r.body(slices.Concat(command.Cond, command.Do)...)
	case *syntax.ForClause:
		r.notPlain, r.loops = true, true
		if loop, overWords := command.Loop.(*syntax.WordIter); overWords && !command.Select {
			delete(r.variables, loop.Name.Value)
			for _, item := range loop.Items {
				r.braces(item)
			}
		} else {
			r.markOpaque("this kind of loop")
		}
		r.nested(command.Loop)
		r.body(command.Do...)
	case *syntax.CoprocClause:
		r.markOpaque("a coprocess")
	default:
		r.markOpaque("a group, case or function")
		r.nested(command)
	}
}

func (r *reader) binary(command *syntax.BinaryCmd) {
	r.cut(command.OpPos, command.Y.Pos(), spacedOperators[command.Op])
	switch r.statement(command.X); command.Op {
	case syntax.AndStmt:
		r.statement(command.Y)
	case syntax.OrStmt:
		r.branch(command.Y)
	default:
		if r.piped, r.pipes = true, r.pipes+1; r.depth > 0 {
			r.doubt = "a pipe inside a condition, loop or substitution"
		}
		r.branch(command.Y)
	}
}

var spacedOperators = map[syntax.BinCmdOperator]string{
	syntax.AndStmt: " && ", syntax.OrStmt: " || ", syntax.Pipe: " | ", syntax.PipeAll: " | ",
}

// body reads the statements of a condition, loop or substitution.
func (r *reader) body(statements ...*syntax.Stmt) {
	r.depth++
	r.branch(statements...)
	r.depth--
}

// branch reads statements that may not run, or run apart, and so forgets the variables that they set.
func (r *reader) branch(statements ...*syntax.Stmt) {
	outer := r.variables
	r.variables = maps.Clone(outer)
	r.branches++
	r.statements(statements)
	r.branches--
	for name, value := range r.variables {
		if outer[name] != value {
			outer[name] = nil
		}
	}
	r.variables = outer
}

// nested reads the statements inside a construct that is otherwise passed over.
func (r *reader) nested(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		statement, found := inner.(*syntax.Stmt)
		if found {
			r.body(statement)
		}
		return !found
	})
}

func (r *reader) call(call *syntax.CallExpr) part {
	p := part{words: slices.Grow(r.prefix, len(call.Args))}
	r.prefix = nil
	for _, assignment := range call.Assigns {
		r.notPlain, r.assigns = true, r.assigns || len(call.Args) == 0
		if w := r.assignment(assignment, len(call.Args) == 0); len(call.Args) > 0 {
			p.words = append(p.words, w)
		}
	}
	if len(p.words) == len(call.Assigns) {
		p.assigned = len(p.words)
	}
	if len(call.Args) == 0 && len(call.Assigns) > 1 {
		r.markOpaque("several assignments at once")
	}
	for _, argument := range call.Args {
		w := r.word(argument)
		if w.document && !takesDocument(p.words, w) {
			r.doubt, r.distrusted = "a here-document in an argument that would mean something else without it", true
		}
		if p.words = append(p.words, w); w.raw == "=" && p.words[0].raw != "[" {
			r.markOpaque("a lone =")
		}
	}
	if p.program() == "read" {
		for _, name := range p.command()[1:] {
			r.variables[name.text], r.captures = nil, true
		}
	}
	return p
}

func (r *reader) declaration(declaration *syntax.DeclClause) part {
	p := part{words: []word{{raw: declaration.Variant.Value, text: declaration.Variant.Value}}}
	for _, assignment := range declaration.Args {
		p.words = append(p.words, r.assignment(assignment, true))
	}
	return p
}

// assignment returns NAME=value as a word, and notes the value if it lasts for the rest of the line.
func (r *reader) assignment(assignment *syntax.Assign, lasts bool) word {
	w := plainWord(shell.Source(r.text, assignment))
	if assignment.Array != nil || assignment.Index != nil {
		r.markOpaque("an array")
		r.nested(assignment)
	}
	if assignment.Naked {
		return w
	}
	value := r.expand(assignment.Value, true)
	name := assignment.Name.Value
	w.dynamic = value.dynamic
	if w.text = name + "=" + value.text; lasts {
		if r.variables[name] = &value.text; value.dynamic || assignment.Append {
			r.variables[name], r.captures = nil, true
		}
		if listed("steering-variables", name) {
			r.markOpaque("an assignment to " + name)
		}
	}
	return w
}

// cut notes what stands between two positions in the flat form of the line.
func (r *reader) cut(from, to syntax.Pos, with string) {
	r.cuts = append(r.cuts, text.Edit{Start: int(from.Offset()), End: int(to.Offset()), With: with})
}

func (r *reader) redirect(redirection *syntax.Redirect) []operand {
	if redirection.Op == syntax.Hdoc || redirection.Op == syntax.DashHdoc {
		if !shell.HasQuotedDelimiter(redirection) {
			r.markOpaque("an unquoted here-document")
		}
		if rest, _, _ := strings.Cut(r.text[min(int(redirection.Word.End().Offset()), len(r.text)):], "\n"); strings.TrimSpace(rest) != "" {
			r.markOpaque("more after the start of a here-document")
			r.distrusted = r.distrusted || startsWithAny(strings.TrimLeft(rest, " \t12"), ">")
		}
		if redirection.Hdoc != nil {
			r.nested(redirection.Hdoc)
		}
		return nil
	}
	r.cut(redirection.Pos(), redirection.End(), "")
	target := r.word(redirection.Word)
	switch isDescriptor := strings.Trim(target.text, "0123456789") == ""; {
	case redirection.Op == syntax.RdrInOut, target.text == "-":
		r.markOpaque("this kind of redirection")
	case redirection.Op == syntax.WordHdoc, target.text == "/dev/null": // it names no file
	case (redirection.Op == syntax.DplIn || redirection.Op == syntax.DplOut) && isDescriptor: // as in 2>&1
	default:
		writes := redirection.Op != syntax.RdrIn
		return []operand{{word: target, reads: !writes, writes: writes, changes: writes}}
	}
	return nil
}
