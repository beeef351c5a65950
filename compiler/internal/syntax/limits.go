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

	maxNumberLength     = 100
	maxExpressionGrowth = 200_000   // values made by one attribute, beyond those written out
	maxPolicyGrowth     = 2_000_000 // the same for the whole policy
	bytesPerValue       = 64        // text counts against the growth limits at this rate

	// Below this size a file cannot exhaust the parser's stack or patience, so it is not scanned twice.
	smallFile = 8 << 10
)

// withinLimits checks, on the tokens, what would crash or hang the HCL parser.
func withinLimits(path string, text []byte, faults *diag.List) bool {
	if len(text) > MaxFileSize {
		faults.Add(diag.OverLimit, tree.Pos{File: path, Line: 1, Column: 1}, "the file is larger than %d MiB", MaxFileSize>>20).
			Detail("Split it: all .hcl files in the directory form one policy.")
		return false
	}
	if len(text) < smallFile && bytes.Count(text, []byte("[")) < smallFile/8 {
		return true
	}
	tokens, _ := hclsyntax.LexConfig(text, path, hcl.InitialPos) // the parser reports lexical errors
	// Each open bracket holds the number of operators seen since its last comma or line end:
	// the parser recurses on those too.
	operators, depth := []int{0}, 0
	for _, token := range tokens {
		top := len(operators) - 1
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			operators = append(operators, 0)
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if top > 0 {
				depth -= 1 + operators[top]
				operators = operators[:top]
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar, hclsyntax.TokenDot:
			operators[top]++
			depth++
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth -= operators[top]
			operators[top] = 0
		case hclsyntax.TokenNumberLit:
			if _, ok := readNumber(token.Bytes); !ok {
				refuseNumber(faults, position(token.Range))
				return false
			}
		}
		if depth > 2*MaxNesting {
			RefuseNesting(faults, position(token.Range))
			return false
		}
	}
	return true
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
