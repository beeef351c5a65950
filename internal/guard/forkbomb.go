package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/shell/powershell"
)

// forksItself reports whether a function's body always calls the function in a new process.
// A call under a condition, or with arguments that could count down, is ordinary recursion.
func (s *scope) forksItself(name string, statement *syntax.Stmt, forked bool) bool {
	if !s.spend(0) {
		return false
	}
	forked = forked || statement.Background || statement.Disown
	var inner []*syntax.Stmt
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return forked && calls(name, statement) && len(node.Args) == 1
	case *syntax.Block:
		inner = node.Stmts
	case *syntax.Subshell:
		inner = node.Stmts
	case *syntax.WhileClause:
		if len(node.Cond) == 1 && (calls("true", node.Cond[0]) || calls(":", node.Cond[0])) {
			inner = node.Do
		}
	case *syntax.BinaryCmd:
		inner = []*syntax.Stmt{node.X}
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			if calls(name, node.X) && calls(name, node.Y) {
				return true
			}
			inner, forked = append(inner, node.Y), true
		}
	}
	return slices.ContainsFunc(inner, func(next *syntax.Stmt) bool { return s.forksItself(name, next, forked) })
}

func calls(name string, statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	return isCall && len(call.Args) > 0 && call.Args[0].Lit() == name
}

// spawnsWithoutEnd reports whether a PowerShell loop is while ($true) with nothing in it but starts of processes.
func spawnsWithoutEnd(loop powershell.Command) bool {
	parts := slices.Concat(loop.Words[1:]...)
	if len(parts) != 2 || len(parts[0].Body) != 1 || len(parts[1].Body) == 0 {
		return false
	}
	says := func(pipeline powershell.Pipeline, texts ...string) bool {
		return slices.ContainsFunc(pipeline.Commands[0].Words, func(word powershell.Word) bool {
			return slices.Contains(texts, strings.ToLower(word[0].Text))
		})
	}
	condition := parts[0].Body[0]
	return len(condition.Commands[0].Words) == 1 && says(condition, "true", "1") &&
		!slices.ContainsFunc(parts[1].Body, func(pipeline powershell.Pipeline) bool {
			return !says(pipeline, "start-process", "saps", "start", "start-job") || says(pipeline, "-wait")
		})
}

// looksLikeForkBomb reads text that may not parse, since only Zsh takes f(){f|f&} with no spaces.
func looksLikeForkBomb(text string) bool {
	_, body, _ := strings.Cut(strings.Join(strings.Fields(text), ""), "(){")
	name, rest, piped := strings.Cut(body, "|")
	return piped && strings.HasPrefix(rest, name+"&")
}
