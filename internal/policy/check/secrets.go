package check

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func checkSecrets(r *run, layer client.Layer) {
	for _, field := range layer.Settings.Members() {
		// Rules are searched as they are checked.
		if field.Name != catalog.KeyPermissions {
			r.secretsBelow(field.Value, field.Name, "")
		}
	}
}

// secretsBelow searches a value. program is the command that its entries are the arguments of, if there is one.
func (r *run) secretsBelow(node *tree.Node, key, program string) {
	if node.Kind == tree.String && node.Derived == nil {
		r.secretIn(node, key)
	}
	for i, item := range node.Items {
		if item.Derived == nil && secret.IsArgument(program, node, i) {
			r.reportSecret(item, key)
		} else {
			r.secretsBelow(item, key, "")
		}
	}
	for _, field := range node.Fields {
		if field.Value.Kind >= tree.String {
			r.secretsBelow(field.Value, key+"."+field.Name, node.Get("command").Str())
		}
	}
}

func (r *run) secretIn(value *tree.Node, key string) {
	if secret.IsAt(key, value.Text) {
		r.reportSecret(value, key)
	}
}

func (r *run) reportSecret(value *tree.Node, key string) {
	r.Add(diag.LiteralSecret, value.Pos, "%s holds a literal credential", key).Key(key).
		Detail("Settings files are shared, committed or readable by everyone on the machine. " +
			"Revoke it, and supply it at run time, by the environment or apiKeyHelper.")
}
