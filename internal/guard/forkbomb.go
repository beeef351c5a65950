package guard

import "mvdan.cc/sh/v3/syntax"

// multiplies reports whether a function's body always calls the function in a new process.
// A call under a condition, or with arguments that could count down, is ordinary recursion.
func (s *scope) multiplies(name string, statement *syntax.Stmt, forked bool) bool {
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
	for _, next := range inner {
		if s.multiplies(name, next, forked) {
			return true
		}
	}
	return false
}

func calls(name string, statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	return isCall && len(call.Args) > 0 && call.Args[0].Lit() == name
}
