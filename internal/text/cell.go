package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A spreadsheet that expects semicolons starts a cell after each of them, whatever the quotes say.
var (
	formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)('*[\s\pZ"]*[=+\-@＝＋－＠])`) })
	escapedStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)'('*[\s\pZ"]*[=+\-@＝＋－＠])`) })
)

// Escaped returns a CSV cell that no spreadsheet takes for a formula.
func Escaped(cell string) string {
	for part := range strings.SplitSeq(cell, ";") {
		if part != "" && (part[0] < '0' || part[0] == '=' || part[0] == '@' || part[0] >= utf8.RuneSelf) {
			return formulaStart().ReplaceAllString(cell, "$1'$2")
		}
	}
	return cell
}

// Unescaped undoes Escaped.
func Unescaped(cell string) string {
	if !strings.Contains(cell, "'") {
		return cell
	}
	return escapedStart().ReplaceAllString(cell, "$1$2")
}
