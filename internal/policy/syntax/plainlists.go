package syntax

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// span is a range of bytes.
type span struct{ start, end int }

// parseAroundLists returns what hcl's parser would, or nil if that must be asked. Most of a policy is lists of
// plain strings, on which the parser is slow. So it is shown them blanked, and they are filled in afterwards.
// Long heredocs are treated the same way.
// The parser alone says what is a list: brackets in a comment or a string, like any error, give nil.
func parseAroundLists(text []byte, path string) *hclsyntax.Body {
	blanked, lists, heredocs := slices.Clone(text), map[int][]span{}, map[int]*heredoc{}
	for open := 0; open < len(text); open++ {
		if text[open] == '<' {
			if h := plainHeredoc(text, open); h != nil {
				h.blank(blanked)
				heredocs[open], open = h, h.end-1
			}
		}
		if text[open] != '[' {
			continue
		}
		if entries, end := plainList(text, open); len(entries) > 0 {
			lists[open] = entries
			for open++; open < end; open++ {
				if text[open] != '\n' {
					blanked[open] = ' '
				}
			}
		}
	}
	if len(lists)+len(heredocs) == 0 {
		return nil
	}
	file, problems := hclsyntax.ParseConfig(blanked, path, hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	body, tuples := file.Body.(*hclsyntax.Body), make([]*hclsyntax.TupleConsExpr, 0, len(lists))
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		if tuple, ok := node.(*hclsyntax.TupleConsExpr); ok && lists[tuple.OpenRange.Start.Byte] != nil {
			tuples = append(tuples, tuple)
		} else if template, ok := node.(*hclsyntax.TemplateExpr); ok && heredocs[template.SrcRange.Start.Byte] != nil {
			heredocs[template.SrcRange.Start.Byte].fill(template, text)
			delete(heredocs, template.SrcRange.Start.Byte)
		}
		return nil
	})
	for _, tuple := range tuples {
		if entries := lists[tuple.OpenRange.Start.Byte]; entries != nil {
			fill(tuple, entries, text)
		}
		delete(lists, tuple.OpenRange.Start.Byte)
	}
	if len(lists)+len(heredocs) > 0 {
		return nil
	}
	return body
}

// plainList returns the quoted entries of the list at open, and the place of its closing bracket.
// It returns none unless each is printable ASCII with no escape or template in it.
func plainList(text []byte, open int) (entries []span, end int) {
	separated := true
	for i := open + 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == ']':
			return entries, i
		case c == ',' && !separated:
			separated = true
		case c == '"' && separated:
			start := i
			// Printable ASCII, less what ends the string, starts an escape or may open a template.
			for i++; i < len(text) && text[i] >= ' ' && text[i] <= '~' && text[i] != '"' && text[i] != '\\' && text[i] != '{'; {
				i++
			}
			if i == len(text) || text[i] != '"' || i == start+1 {
				return nil, 0
			}
			entries, separated = append(entries, span{start, i + 1}), false
		case c != ' ' && c != '\t' && c != '\n':
			return nil, 0
		}
	}
	return nil, 0
}

func fill(tuple *hclsyntax.TupleConsExpr, entries []span, text []byte) {
	at := tuple.OpenRange.Start
	advance := func(to int) hcl.Pos {
		passed := text[at.Byte:to]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			at.Line, at.Column, passed = at.Line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
		}
		at.Byte, at.Column = to, at.Column+len(passed)
		return at
	}
	tuple.Exprs = make([]hclsyntax.Expression, len(entries))
	for i, entry := range entries {
		path, quote := tuple.SrcRange.Filename, advance(entry.start)
		literal := &hclsyntax.LiteralValueExpr{
			Val:      cty.StringVal(string(text[entry.start+1 : entry.end-1])),
			SrcRange: hcl.Range{Filename: path, Start: advance(entry.start + 1), End: advance(entry.end - 1)},
		}
		tuple.Exprs[i] = &hclsyntax.TemplateExpr{
			Parts: []hclsyntax.Expression{literal}, SrcRange: hcl.Range{Filename: path, Start: quote, End: advance(entry.end)},
		}
	}
}
