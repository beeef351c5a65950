package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Expander gives the text of a part that is more than quoting: a variable, a substitution,
// arithmetic, an extended glob or $'...'. quoted is set inside double quotes and here-documents.
type Expander func(part syntax.WordPart, quoted bool) string

// Unquote returns a word without its quotes and backslashes, with expand's text for each expansion.
// A nil word is empty.
func Unquote(word *syntax.Word, expand Expander) string {
	if word == nil || len(word.Parts) == 0 {
		return ""
	}
	if literal, bare := word.Parts[0].(*syntax.Lit); bare && len(word.Parts) == 1 {
		return unescape(literal.Value, "")
	}
	return unquote(word.Parts, "", expand)
}

// Document returns the text that a here-document feeds to its command.
func Document(redirect *syntax.Redirect, expand Expander) string {
	switch {
	case redirect.Hdoc == nil:
		return ""
	case HasQuotedDelimiter(redirect):
		return redirect.Hdoc.Lit()
	}
	return unquote(redirect.Hdoc.Parts, "$`\\", expand)
}

// HasQuotedDelimiter reports whether a here-document is one in which nothing expands.
func HasQuotedDelimiter(redirect *syntax.Redirect) bool {
	delimiter := redirect.Word.Lit()
	return delimiter == "" || strings.Contains(delimiter, `\`)
}

// CatDocument returns the here-document in $(cat <<END ... END), the usual way to pass a long text. For any other part it returns nil.
func CatDocument(part syntax.WordPart) *syntax.Redirect {
	inner, _ := part.(*syntax.CmdSubst)
	if inner == nil || len(inner.Stmts) != 1 || len(inner.Stmts[0].Redirs) != 1 {
		return nil
	}
	cat, _ := inner.Stmts[0].Cmd.(*syntax.CallExpr)
	if cat == nil || len(cat.Assigns) > 0 || len(cat.Args) != 1 || cat.Args[0].Lit() != "cat" {
		return nil
	}
	return inner.Stmts[0].Redirs[0]
}

// unquote joins the texts of parts. escapable is as for unescape, and is empty only outside quotes.
func unquote(parts []syntax.WordPart, escapable string, expand Expander) string {
	var text strings.Builder
	for _, part := range parts {
		if literal, bare := part.(*syntax.Lit); bare {
			text.WriteString(unescape(literal.Value, escapable))
		} else if double, is := part.(*syntax.DblQuoted); is {
			text.WriteString(unquote(double.Parts, "$`\\\"", expand))
		} else if single, is := part.(*syntax.SglQuoted); is && !single.Dollar {
			text.WriteString(single.Value)
		} else {
			text.WriteString(expand(part, escapable != ""))
		}
	}
	return text.String()
}

// unescape removes the backslash before each escapable character; with none listed, all are.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// Quote returns text as one word for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
