package permission

import (
	"regexp"
	"slices"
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
	document bool   // it holds $(cat <<'EOF' ... EOF)
}

// plainWord returns a word that has no quotes or expansions.
func plainWord(text string) word { return word{gap: " ", raw: text, text: text} }

// mayVanish reports whether the word is one unquoted expansion, which is no word at all if it is empty.
func (w word) mayVanish() bool { return w.dynamic && lonelyExpansion.MatchString(w.raw) }

var (
	lonelyExpansion = regexp.MustCompile(`^\$(\w+|\{\w+\}|\(.*\))$`)
	braceExpansion  = regexp.MustCompile(`\{\S*(,|\.\.)\S*\}`)
	startsAsOption  = regexp.MustCompile(`^-+\w`)
	setsKey         = regexp.MustCompile(`^"?[\w.\[\]-]+="?\$\(`)
	hiddenComment   = regexp.MustCompile(`\n[ \t]*#`)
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
	w.glob = hasUnescaped(unquoted, "*?[")
	switch r.braces(node); {
	case hasUnescaped(unquoted, "$"):
		r.markOpaque("a lone $")
	case strings.HasPrefix(w.text, "-") && w.dynamic:
		r.markOpaque("an option that is known only when it runs")
	case w.document && strings.Contains(w.text, "\n") && startsAsOption.MatchString(w.text):
		r.distrust("a here-document that starts like an option")
	case strings.Contains(w.text, "/environ") && strings.Contains(w.text, "/proc/"):
		r.doubt, r.distrusted = "the environment of a process", true
	case !w.document && strings.Contains(w.text, "\n") && hiddenComment.MatchString(w.text):
		r.doubt = "a quoted line that starts with #"
	}
	return w
}

func hasUnescaped(text, bytes string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.IndexByte(bytes, text[i]) >= 0 {
			return true
		}
	}
	return false
}

// braces looks for what might be a brace expansion. Quotes hide one from the client only if they span the whole word.
func (r *reader) braces(node *syntax.Word) {
	raw := shell.Source(r.text, node)
	if !strings.Contains(raw, "{") || !hasList(raw) {
		return
	}
	bare := slices.ContainsFunc(node.Parts, func(piece syntax.WordPart) bool {
		literal, isBare := piece.(*syntax.Lit)
		return isBare && hasUnescaped(literal.Value, "{")
	})
	if bare || len(node.Parts) > 1 && braceExpansion.MatchString(raw) {
		r.markOpaque("a brace expansion")
	}
}

func hasList(text string) bool { return strings.Contains(text, ",") || strings.Contains(text, "..") }

// takesDocument reports whether the client accepts a word that holds a here-document after those words.
func takesDocument(before []word, w word) bool {
	if !strings.HasPrefix(w.raw, `"$(`) || !strings.HasSuffix(w.raw, `)"`) {
		return setsKey.MatchString(w.raw)
	}
	return strings.Contains(w.text, "\n") ||
		len(before) > 0 && listed("message-options", before[len(before)-1].text) && !strings.HasPrefix(w.text, "-")
}

// expand reads a word, which may be nil. If it is the right side of an assignment, a substitution in it is not opaque.
func (r *reader) expand(node *syntax.Word, assigned bool) word {
	if node == nil {
		return word{}
	}
	w := word{raw: shell.Source(r.text, node)}
	w.text = shell.Unquote(node, func(piece syntax.WordPart, quoted bool) string {
		source := shell.Source(r.text, piece)
		if document := shell.CatDocument(piece); quoted && document != nil && document.Hdoc != nil && shell.HasQuotedDelimiter(document) {
			w.document = true
			return strings.TrimSuffix(document.Hdoc.Lit(), "\n")
		}
		_, substitutes := piece.(*syntax.CmdSubst)
		contained := assigned && (!substitutes || len(node.Parts) == 1)
		if quoted {
			contained = isEmbedded(node, piece)
		}
		text, known := r.expansion(piece, quoted, contained)
		if !known {
			w.dynamic, text = true, source
		}
		return text
	})
	return w
}

// isEmbedded reports whether an expansion shares its double quotes with two characters or more.
// It then cannot become an option or several words.
func isEmbedded(node *syntax.Word, expansion syntax.WordPart) bool {
	length := 0
	for _, piece := range node.Parts {
		if quotes, isQuoted := piece.(*syntax.DblQuoted); isQuoted && slices.Contains(quotes.Parts, expansion) {
			for _, inner := range quotes.Parts {
				if literal, isText := inner.(*syntax.Lit); isText {
					length += len(literal.Value)
				}
			}
		}
	}
	return length >= 2
}

func (r *reader) expansion(piece syntax.WordPart, quoted, contained bool) (text string, known bool) {
	switch piece := piece.(type) {
	case *syntax.ParamExp:
		if piece.Short && piece.Param != nil {
			return r.variable(piece.Param.Value, quoted, contained)
		}
		r.markOpaque("a variable in braces")
	case *syntax.CmdSubst:
		if r.notPlain = true; !contained || len(piece.Stmts) > 1 {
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
		return r.place.cwd(), true
	case !contained || !set && !listed("known-variables", name):
		r.markOpaque("a variable")
	}
	return "", false
}
