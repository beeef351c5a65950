package guard

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

// posixScript is what one shell process has defined.
type posixScript struct {
	functions map[string]*function
	atExit    []func() // traps, and the functions that nothing has called by then
}

type function struct {
	body            *syntax.Stmt
	called, running bool
}

// runPOSIX judges shell text and returns its output.
func (s *scope) runPOSIX(text, stdin string) string {
	return s.nested(parseCost*len(text), func() string {
		file, err := shell.Parse(text)
		if err != nil && !errors.Is(err, shell.ErrTooLarge) {
			file, err = shell.ParseZsh(text)
		}
		if err != nil {
			return s.unparsed(text, err)
		}
		return s.runFile(file, stdin)
	})
}

func (s *scope) runFile(file *syntax.File, stdin string) string {
	if s.script != nil {
		return s.statements(file.Stmts, stdin)
	}
	s.script = &posixScript{functions: map[string]*function{}}
	output := s.statements(file.Stmts, stdin)
	for i := 0; i < len(s.script.atExit) && s.spend(0); i++ {
		s.script.atExit[i]()
	}
	return output
}

func (s *scope) statements(list []*syntax.Stmt, stdin string) string {
	var output strings.Builder
	for _, statement := range list {
		if startsWithTest(statement) {
			output.WriteString(s.maybe(func(branch *scope) string { return branch.statement(statement, stdin) }))
		} else {
			output.WriteString(s.statement(statement, stdin))
		}
	}
	return output.String()
}

// startsWithTest reports whether a statement is like `[ -d x ] && cd x`. Other commands are taken to succeed.
func startsWithTest(statement *syntax.Stmt) bool {
	chain, isChain := statement.Cmd.(*syntax.BinaryCmd)
	if !isChain || chain.Op != syntax.AndStmt {
		return false
	}
	_, isTest := chain.X.Cmd.(*syntax.TestClause)
	return isTest || calls("[", chain.X) || calls("test", chain.X) || startsWithTest(chain.X)
}

func (s *scope) statement(statement *syntax.Stmt, stdin string) string {
	if !s.spend(0) {
		return ""
	}
	if statement.Background {
		s = s.subshell()
	}
	var outputs []*syntax.Redirect
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = shell.Document(redirect, s.expander(stdin))
		case syntax.WordHdoc:
			stdin = s.text(redirect.Word, stdin) + "\n"
		case syntax.RdrIn, syntax.DplIn:
			stdin = s.contents(s.text(redirect.Word, stdin), stdin)
		default:
			outputs = append(outputs, redirect)
		}
	}
	output := s.withinBudget(s.compound(statement.Cmd, stdin))
	for _, redirect := range outputs {
		file := s.text(redirect.Word, output)
		if s.write(file); redirect.N == nil && redirect.Op != syntax.DplOut {
			s.save(file, output, redirect.Op == syntax.AppOut)
		}
	}
	return output
}

func (s *scope) compound(node syntax.Command, stdin string) string {
	switch node := node.(type) {
	case nil:
		return stdin // $(<file)
	case *syntax.CallExpr:
		return s.call(node, stdin)
	case *syntax.BinaryCmd:
		return s.binary(node, stdin)
	case *syntax.Subshell:
		return s.subshell().statements(node.Stmts, stdin)
	case *syntax.Block:
		return s.statements(node.Stmts, stdin)
	case *syntax.IfClause:
		return s.conditional(node, stdin)
	case *syntax.CaseClause:
		return s.cases(node, stdin)
	case *syntax.WhileClause:
		return s.statements(node.Cond, stdin) + s.maybe(func(body *scope) string { return body.statements(node.Do, stdin) })
	case *syntax.ForClause:
		return s.loop(node, stdin)
	case *syntax.FuncDecl:
		s.define(node)
	case *syntax.DeclClause:
		for _, assignment := range node.Args {
			s.assign(assignment, stdin, node.Variant.Value == "export")
		}
	default:
		return s.statementsWithin(node, stdin)
	}
	return ""
}

// statementsWithin judges the commands in a node that means nothing else to the guard, such as [[ ]] or time.
func (s *scope) statementsWithin(root syntax.Node, stdin string) string {
	var output strings.Builder
	syntax.Walk(root, func(node syntax.Node) bool {
		statement, found := node.(*syntax.Stmt)
		if found {
			output.WriteString(s.subshell().statement(statement, stdin))
		}
		return !found && s.spend(0)
	})
	return output.String()
}

func (s *scope) binary(node *syntax.BinaryCmd, stdin string) string {
	switch node.Op {
	case syntax.AndStmt:
		return s.statement(node.X, stdin) + s.statement(node.Y, stdin)
	case syntax.OrStmt:
		return s.statement(node.X, stdin) + s.maybe(func(otherwise *scope) string { return otherwise.statement(node.Y, stdin) })
	}
	return s.subshell().statement(node.Y, s.subshell().statement(node.X, stdin))
}

func (s *scope) conditional(node *syntax.IfClause, stdin string) string {
	output := s.statements(node.Cond, stdin)
	if len(node.Cond) == 0 { // else
		return s.statements(node.Then, stdin)
	}
	then, otherwise := s.subshell(), s.subshell()
	output += then.statements(node.Then, stdin)
	if node.Else != nil {
		output += otherwise.conditional(node.Else, stdin)
	}
	s.join(then, otherwise)
	return s.withinBudget(output)
}

func (s *scope) cases(node *syntax.CaseClause, stdin string) string {
	s.text(node.Word, stdin)
	var output strings.Builder
	branches := []*scope{s}
	for _, item := range node.Items {
		branch := s.subshell()
		for _, pattern := range item.Patterns {
			branch.text(pattern, stdin)
		}
		output.WriteString(branch.statements(item.Stmts, stdin))
		branches = append(branches, branch)
	}
	s.join(branches...)
	return output.String()
}

func (s *scope) loop(node *syntax.ForClause, stdin string) string {
	const maxRounds = 256
	iteration, overWords := node.Loop.(*syntax.WordIter)
	if !overWords {
		s.statementsWithin(node.Loop, stdin)
		return s.statements(node.Do, stdin)
	}
	values := s.arguments(iteration.Items, stdin)
	if !iteration.InPos.IsValid() {
		values = after(1, s.params)
	}
	outer := s.rounds
	if len(values) == 0 || (outer+1)*len(values) > maxRounds {
		values = []string{derived(values...)}
	}
	s.rounds = (outer+1)*len(values) - 1
	var output strings.Builder
	for _, value := range values {
		s.set(iteration.Name.Value, value)
		output.WriteString(s.statements(node.Do, stdin))
	}
	s.rounds = outer
	return output.String()
}

func (s *scope) assign(assignment *syntax.Assign, stdin string, export bool) {
	value := s.text(assignment.Value, stdin)
	if assignment.Array != nil {
		elements := lists.Collect(assignment.Array.Elems, func(element *syntax.ArrayElem) *syntax.Word { return element.Value })
		value = strings.Join(s.arguments(elements, stdin), separator)
	}
	if assignment.Index != nil {
		s.statementsWithin(assignment.Index, stdin)
	}
	if assignment.Name == nil {
		return
	}
	name := assignment.Name.Value
	switch {
	case assignment.Naked:
		value = s.get(name)
	case assignment.Index != nil || assignment.Append && assignment.Array != nil:
		value = s.get(name) + separator + value
	case assignment.Append:
		value = s.get(name) + value
	}
	if value != "" && !isUnknown(value) {
		s.held[name] = append(s.held[name], value)
	}
	if s.set(name, value); export {
		s.exported[name] = true
	}
}
