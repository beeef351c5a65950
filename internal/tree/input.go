package tree

import (
	"math/big"
	"strconv"
)

// Limits on the values of any input, far above real use. docs/reference/limits.md lists them.
const (
	MaxNesting      = 100
	MaxNumberLength = 100
	// BytesPerValue is the rate at which text counts against a limit on the number of values.
	BytesPerValue = 64
)

// Remark is a comment that stood among a file's values, with its markers.
type Remark struct {
	At   Pos
	Text string
}

// ParseNumber returns a literal's JSON spelling, and false if the client's 64-bit floats cannot hold it.
// A whole number keeps every digit.
func ParseNumber(literal []byte) (string, bool) {
	if len(literal) > MaxNumberLength {
		return "", false
	}
	if whole, ok := new(big.Int).SetString(string(literal), 10); ok {
		return whole.String(), true
	}
	value, err := strconv.ParseFloat(string(literal), 64)
	return strconv.FormatFloat(value, 'f', -1, 64), err == nil
}
