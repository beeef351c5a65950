package syntax

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Format returns the file in canonical layout. A file that does not parse, or that differs
// only in its encoding or line ends, comes back as it is.
func Format(file text.File) ([]byte, diag.List) {
	s := newSource(file)
	if s.parse(); s.body == nil {
		return file.Data, s.faults
	}
	formatted := hclwrite.Format(s.text)
	if bytes.Equal(formatted, s.text) {
		return file.Data, nil
	}
	return formatted, nil
}
