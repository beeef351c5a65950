package syntax

import (
	"bytes"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Limits on input, all far above real use. docs/limits.md lists them.
const (
	// MaxFileSize is the most bytes that one source file may have.
	MaxFileSize = 1 << 20
	// MaxNesting is how deep values and expressions may nest.
	MaxNesting = 100

	maxTokens           = 400_000
	maxObjectKeys       = 5_000
	maxNumberLength     = 100
	maxExpressionGrowth = 200_000   // values made by one attribute, beyond those written out
	maxPolicyGrowth     = 2_000_000 // the same for the whole policy
	bytesPerValue       = 64        // text counts against the growth limits at this rate

	// Below this size a file cannot exhaust the parser's stack or patience, so it is not scanned twice.
	smallFile = 8 << 10
)

const splitAdvice = "Split it: all .hcl files in the directory form one policy."

// withinLimits checks, on the tokens, what would crash or hang the HCL parser.
func withinLimits(path string, text []byte, faults *diag.List) bool {
	if len(text) > MaxFileSize {
		faults.Add(diag.OverLimit, tree.Pos{File: path, Line: 1, Column: 1}, "the file is larger than %d MiB", MaxFileSize>>20).
			Detail(splitAdvice)
		return false
	}
	if len(text) < smallFile {
		return true
	}
	tokens, _ := hclsyntax.LexConfig(text, path, hcl.InitialPos) // the parser reports lexical errors
	nesting := nesting{levels: []level{{braces: true}}}
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNumberLit {
			if _, ok := readNumber(token.Bytes); !ok {
				refuseNumber(faults, position(token.Range))
				return false
			}
		}
		// This only protects the parser; the evaluator holds values to MaxNesting itself.
		if nesting.follow(token); nesting.depth > 4*MaxNesting {
			RefuseNesting(faults, position(token.Range))
			return false
		}
	}
	if len(tokens) > maxTokens {
		faults.Add(diag.OverLimit, position(tokens[maxTokens].Range), "the file has more than %d tokens", maxTokens).Detail(splitAdvice)
	}
	return len(tokens) <= maxTokens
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

// readNumber returns a literal's JSON spelling, and false if the client's 64-bit floats cannot hold it.
func readNumber(literal []byte) (string, bool) {
	if len(literal) > maxNumberLength {
		return "", false
	}
	if whole, err := strconv.ParseInt(string(literal), 10, 64); err == nil {
		return strconv.FormatInt(whole, 10), true
	}
	value, err := strconv.ParseFloat(string(literal), 64)
	return strconv.FormatFloat(value, 'f', -1, 64), err == nil
}

func refuseNumber(faults *diag.List, at tree.Pos) {
	faults.Add(diag.OverLimit, at, "the number is too large").
		Detail("The client reads numbers as 64-bit floats. Write at most %d digits, below 1e308.", maxNumberLength)
}

// RefuseNesting reports a value that passes MaxNesting.
func RefuseNesting(faults *diag.List, at tree.Pos) {
	faults.Add(diag.OverLimit, at, "nested more than %d levels deep", MaxNesting).
		Detail("No setting is nested nearly that deep. Look for a missing closing bracket.")
}
