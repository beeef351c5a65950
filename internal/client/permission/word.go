package permission

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// word is a word of a simple command.
type word struct {
	gap, raw string // the blanks before it, and the word as written
	text     string // without its quotes, and with known variables filled in
	dynamic  bool   // part of it is known only when it runs, and stays as written in text
	glob     bool   // it has an unquoted wildcard
}

// mayVanish reports whether the word is one unquoted expansion, which is no word at all if it is empty.
func (w word) mayVanish() bool { return w.dynamic && lonelyExpansion.MatchString(w.raw) }

var (
	lonelyExpansion = regexp.MustCompile(`^\$(\w+|\{\w+\}|\(.*\))$`)
	braceExpansion  = regexp.MustCompile(`\{[^{}]*(,|\.\.)[^{}]*\}`)
	hiddenComment   = regexp.MustCompile(`\n[ \t]*#`)
	knownVariables  = wordSet("known-variables")
)

func (r *reader) word(node *syntax.Word) word {
	w := r.expand(node, false)
	before := r.text[:min(int(node.Pos().Offset()), len(r.text))]
	if w.gap = before[len(strings.TrimRight(before, " \t")):]; w.gap == "" {
		w.gap = " "
	}
	unquoted := ""
	for _, piece := range node.Parts {
		if literal, bare := piece.(*syntax.Lit); bare {
			unquoted += literal.Value
		}
	}
	w.glob = strings.ContainsAny(unquoted, "*?[")
	switch {
	case strings.Contains(unquoted, "{") && braceExpansion.MatchString(unquoted):
		r.markOpaque("a brace expansion")
	case strings.Contains(unquoted, `\ `):
		r.markOpaque("a backslash before a space")
	case len(w.raw) > 1 && w.raw[0] == '=' && w.raw[1] != '=':
		r.markOpaque("a word that starts with =")
	case strings.Contains(w.text, "\n") && hiddenComment.MatchString(w.text):
		r.doubt = "a quoted line that starts with #"
	}
	return w
}

// value reads the right side of an assignment, where a substitution is not opaque.
func (r *reader) value(node *syntax.Word) word {
	if node == nil {
		return word{}
	}
	return r.expand(node, true)
}

func (r *reader) expand(node *syntax.Word, assigned bool) word {
	w := word{raw: shell.Source(r.text, node)}
	w.text = shell.Unquote(node, func(piece syntax.WordPart, quoted bool) string {
		source := shell.Source(r.text, piece)
		// Beside other text in double quotes, an expansion cannot become an option or several words.
		embedded := quoted && !strings.Contains(w.raw, `"`+source+`"`)
		text, known := r.expansion(piece, quoted, embedded || assigned)
		if !known {
			w.dynamic, text = true, source
		}
		return text
	})
	return w
}

func (r *reader) expansion(piece syntax.WordPart, quoted, contained bool) (text string, known bool) {
	switch piece := piece.(type) {
	case *syntax.ParamExp:
		if piece.Short && piece.Param != nil {
			return r.variable(piece.Param.Value, quoted, contained)
		}
		r.markOpaque("a variable in braces")
	case *syntax.CmdSubst:
		if document, found := catOfDocument(piece); found && quoted {
			return document, true
		}
		if r.notPlain = true; !contained {
			r.markOpaque("a command substitution")
		}
	case *syntax.ArithmExp:
		if strings.Trim(shell.Source(r.text, piece.X), "0123456789+-*/% ()") != "" {
			r.markOpaque("arithmetic")
		}
	default:
		r.markOpaque("this kind of expansion")
	}
	r.nested(piece)
	return "", false
}

func (r *reader) variable(name string, quoted, contained bool) (text string, known bool) {
	value, set := r.variables[name]
	staysOneWord := value != nil && (quoted || *value != "" && !strings.ContainsAny(*value, " \t\n*?["))
	switch {
	case staysOneWord && !r.unfilled:
		r.doubt = "a variable that the line sets"
		return *value, true
	case !set && name == "HOME":
		return r.place.Home, true
	case !set && name == "PWD" && !contained:
		r.doubt = "a variable"
		return r.place.Project, true
	case !contained || !set && !knownVariables[name]:
		r.markOpaque("a variable")
	}
	return "", false
}

// catOfDocument recognises $(cat <<'EOF' ... EOF), the usual way to pass a long message.
func catOfDocument(substitution *syntax.CmdSubst) (string, bool) {
	if len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) != 1 {
		return "", false
	}
	redirection := substitution.Stmts[0].Redirs[0]
	call, simple := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	bareCat := simple && len(call.Assigns) == 0 && len(call.Args) == 1 && call.Args[0].Lit() == "cat"
	if !bareCat || redirection.Hdoc == nil || !hasQuotedDelimiter(redirection) {
		return "", false
	}
	return strings.TrimSuffix(redirection.Hdoc.Lit(), "\n"), true
}
