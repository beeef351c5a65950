package syntax

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var windowsEscape = diag.Define("windows-path-escape", diag.Warning)

// A drive letter followed, somewhere in its path, by an escape that HCL reads as a control character.
var escapedWindowsPath = regexp.MustCompile(`(^|[("' =])[A-Za-z]:(\\\\[^\\ ]+)*\\[nrt][A-Za-z]`)

// template joins a string's literal text and interpolations.
func (e *evaluator) template(parts []hclsyntax.Expression, origin tree.Origin) *tree.Node {
	var joined strings.Builder
	for _, part := range parts {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			text := e.exactText(literal)
			if e.variables != nil && !e.grow(len(text)/tree.BytesPerValue, origin.Pos) {
				return nil
			}
			if len(parts) == 1 {
				return tree.NewString(text, origin)
			}
			joined.WriteString(text)
			continue
		}
		value := e.value(part)
		if value == nil {
			return nil
		}
		if value.Kind >= tree.List {
			e.fault(invalidExpression, position(part.Range()), "%s cannot be part of a string", value.Kind).
				Detail(`Use join(", ", LIST), or a for expression to make one string for each entry.`)
			return nil
		}
		joined.WriteString(value.Text)
	}
	return tree.NewString(joined.String(), origin)
}

// exactText returns a literal's characters as written. cty normalises strings to NFC and the
// client does not, so a rule for a decomposed file name would silently stop matching.
func (e *evaluator) exactText(literal *hclsyntax.LiteralValueExpr) string {
	normal, raw := literal.Val.AsString(), literal.Range().SliceBytes(e.source.text)
	if !bytes.ContainsFunc(raw, func(r rune) bool { return r == '\\' || r >= utf8.RuneSelf }) {
		return normal
	}
	at := position(literal.Range())
	if strings.ContainsAny(strings.TrimSuffix(normal, "\n"), "\t\r\n") && escapedWindowsPath.Match(raw) && !bytes.ContainsAny(raw, "\t\n") {
		e.into.Faults.Add(windowsEscape, at, `a backslash in this Windows path is read as an escape`).
			Detail(`HCL turns \t, \n and \r into a tab or a line end. Write each backslash as \\, or use forward slashes.`)
	}
	for _, kind := range []hclsyntax.TokenType{hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit} {
		exact, problems := hclsyntax.ParseStringLiteralToken(hclsyntax.Token{Type: kind, Bytes: raw, Range: literal.Range()})
		if !problems.HasErrors() && norm.NFC.String(exact) == normal {
			return exact
		}
	}
	if !norm.NFC.IsNormal(raw) {
		e.fault(invalidExpression, at, "this text cannot be kept byte for byte").
			Detail("It has decomposed Unicode characters, which would be changed here. " +
				"Write it as a quoted string or a <<EOT heredoc, with no - or ~ marker.")
	}
	return normal
}
