package syntax

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/tree"
)

var isolationAttributes = []attribute{
	{name: "egress", types: stringsType},
	{name: "bypass", types: boolType},
	{name: "external", types: stringType},
	{name: "provider", types: stringType},
	{name: "region", types: stringType},
	{name: "foundry_resource", types: stringType},
	{name: "proxy", types: stringType},
	{name: "direct", types: stringsType},
	{name: "ca", types: stringType},
	{name: "env", types: stringsType},
	{name: "image", types: stringType},
	{name: "client_version", types: stringType},
	{name: "packages", types: stringsType},
	{name: "mounts", types: stringsType},
	{name: "resources", types: objectType},
	{name: "runtime", types: stringType},
	{name: "runtime_class", types: stringType},
}

func (r *reader) isolation(block *hclsyntax.Block) *tree.Node {
	return r.object(block, isolationAttributes)
}
