package syntax

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/tree"
)

func (r *reader) guard(block *hclsyntax.Block) *tree.Node {
	r.fault(invalidBlock, position(block.DefRange()), "this release cannot enforce a guard block").Detail("Remove it.")
	return nil
}
