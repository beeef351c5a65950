package syntax

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/tree"
)

var isolationAttributes = []attribute{
	{name: "egress", types: stringsType},
	{name: "bypass", types: boolType},
	{name: "external", types: stringType},
}

func (r *reader) isolation(block *hclsyntax.Block) *tree.Node {
	return r.object(block, isolationAttributes)
}
