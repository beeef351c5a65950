package syntax

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Limits on input, all far above real use. docs/reference/limits.md lists them.
const (
	maxTokens           = 400_000
	maxHeredocLines     = 10_000 // the parser takes quadratic time over them
	maxStringPieces     = 50_000 // and over the pieces into which line ends, $ and % cut a string
	maxObjectKeys       = 5_000
	maxExpressionGrowth = 200_000   // values made by one attribute, beyond those written out
	maxPolicyGrowth     = 2_000_000 // the same for the whole policy

	// Below this size a file cannot exhaust the parser's stack or patience, so it is not scanned twice.
	smallFile = 8 << 10
)

const splitAdvice = "Split it: all .hcl files in the directory form one policy."

// WithinLimits checks, on the tokens, what would crash or hang the HCL parser.
func WithinLimits(path string, source []byte, faults *diag.List) bool {
	if len(source) > text.MaxFileSize {
		faults.Add(diag.OverLimit, tree.Pos{File: path, Line: 1, Column: 1}, "the file is larger than %d MiB", text.MaxFileSize>>20).
			Detail(splitAdvice)
		return false
	}
	if len(source) < smallFile {
		return true
	}
	tokens := lex(path, source)
	nesting := nesting{levels: []level{{braces: true}}}
	var texts openTexts
	for _, token := range tokens {
		if excess := texts.follow(token); excess != "" {
			faults.Add(diag.OverLimit, position(texts.outermost.Range), "%s", excess).
				Detail(`Save the text as a file, name that in a block such as file "notes" { source = "notes.md" }, ` +
					`and write file.notes.text here. If the text is meant to be shorter, look for a missing closing marker.`)
			return false
		}
		if token.Type == hclsyntax.TokenNumberLit {
			if _, ok := tree.ParseNumber(token.Bytes); !ok {
				diag.RefuseNumber(faults, position(token.Range))
				return false
			}
		}
		// This only protects the parser. The evaluator enforces tree.MaxNesting itself.
		if nesting.follow(token); nesting.depth > 4*tree.MaxNesting {
			diag.RefuseNesting(faults, position(token.Range))
			return false
		}
	}
	if len(tokens) > maxTokens {
		faults.Add(diag.OverLimit, position(tokens[maxTokens].Range), "the file has more than %d tokens", maxTokens).Detail(splitAdvice)
	}
	return len(tokens) <= maxTokens
}

// lex returns the file's tokens, or more than maxTokens of its first. The lexer keeps every token, at 100 bytes each,
// so it gets ever longer parts of a large file.
func lex(path string, source []byte) hclsyntax.Tokens {
	const step = 512 << 10
	for end := 2 * step; ; end += step {
		tokens, _ := hclsyntax.LexConfig(source[:min(end, len(source))], path, hcl.InitialPos) // the parser reports lexical errors
		if end >= len(source) || len(tokens) > maxTokens {
			return tokens
		}
	}
}

// openTexts measures the string or heredoc that is open, with those inside it.
type openTexts struct {
	outermost     hclsyntax.Token
	depth, pieces int
}

// follow returns what is too long, or "".
func (o *openTexts) follow(token hclsyntax.Token) string {
	switch token.Type {
	case hclsyntax.TokenOHeredoc, hclsyntax.TokenOQuote:
		if o.depth++; o.depth == 1 {
			o.outermost, o.pieces = token, 0
		}
	case hclsyntax.TokenCHeredoc, hclsyntax.TokenCQuote:
		o.depth = max(0, o.depth-1)
	case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit:
		o.pieces++
	}
	switch lines := token.Range.Start.Line - o.outermost.Range.Start.Line; {
	case o.depth > 0 && o.outermost.Type == hclsyntax.TokenOHeredoc && lines > maxHeredocLines:
		return fmt.Sprintf("the heredoc has more than %d lines", maxHeredocLines)
	case o.pieces > maxStringPieces:
		return fmt.Sprintf("line ends, $ and %% cut the string into more than %d pieces", maxStringPieces)
	}
	return ""
}

// nesting bounds the parser's recursion: it descends for each open bracket, and for each
// operator or index since the current expression began.
type nesting struct {
	levels []level
	depth  int
}

type level struct {
	braces    bool // a line end ends an expression here
	operators int
}

func (n *nesting) follow(token hclsyntax.Token) {
	top := &n.levels[len(n.levels)-1]
	switch token.Type {
	case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar, hclsyntax.TokenDot,
		hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
		top.operators++
		n.depth++
	case hclsyntax.TokenComma, hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if token.Type == hclsyntax.TokenComma || top.braces && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			n.depth -= top.operators
			top.operators = 0
		}
	case hclsyntax.TokenIdent:
		top.braces = top.braces && string(token.Bytes) != "for"
	}
	switch token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		n.levels = append(n.levels, level{braces: token.Type == hclsyntax.TokenOBrace})
		n.depth++
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
		if len(n.levels) > 1 {
			n.depth -= 1 + top.operators
			n.levels = n.levels[:len(n.levels)-1]
		}
	}
}
