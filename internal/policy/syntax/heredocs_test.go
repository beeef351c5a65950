package syntax

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// FuzzFilledHeredocsAreWhatHCLParses compares values, and the places of the literal and of what follows it.
func FuzzFilledHeredocsAreWhatHCLParses(f *testing.F) {
	for _, lines := range []string{"a\n", "  é [\"x\"]\n\n    $5 100%\n \n", "\n\t\\n\n", " \n", "  ${1}\n"} {
		f.Add(lines, true)
		f.Add(lines, false)
	}
	f.Fuzz(func(t *testing.T, lines string, flush bool) {
		text := "a = { b = <<" + map[bool]string{true: "-"}[flush] + "E\n" + strings.Repeat(lines, longHeredoc) + "  E\n}\nz = 1\n"
		if len(text) >= smallFile || plainHeredoc([]byte(text), len("a = { b = ")) == nil {
			if lines == "a\n" {
				t.Error("a plain heredoc is left to hcl")
			}
			return
		}
		body := parseAroundLists([]byte(text), "a.hcl")
		file, problems := hclsyntax.ParseConfig([]byte(text), "a.hcl", hcl.InitialPos)
		if body == nil || problems.HasErrors() {
			if (body == nil) != problems.HasErrors() {
				t.Errorf("only one of the two parses it: %v", problems)
			}
			return
		}
		want := file.Body.(*hclsyntax.Body)
		literal := func(body *hclsyntax.Body) *hclsyntax.LiteralValueExpr {
			template := body.Attributes["a"].Expr.(*hclsyntax.ObjectConsExpr).Items[0].ValueExpr.(*hclsyntax.TemplateExpr)
			return template.Parts[0].(*hclsyntax.LiteralValueExpr)
		}
		if got, want := literal(body), literal(want); !got.Val.RawEquals(want.Val) || got.SrcRange != want.SrcRange {
			t.Errorf("got %#v at %#v, want %#v at %#v", got.Val, got.SrcRange, want.Val, want.SrcRange)
		}
		if got := body.Attributes["z"].SrcRange; got != want.Attributes["z"].SrcRange {
			t.Errorf("what follows is at %v", got)
		}
	})
}
