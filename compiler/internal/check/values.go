package check

import (
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var envNotExpanded = diag.Define("env-not-expanded", diag.Warning)

var variableReference = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|(^|[:;=/\s])\$[A-Z_]{2,}\b|%[A-Z_]{3,}%`)

func checkEnv(r *run) {
	for _, layer := range r.Layers {
		for _, variable := range layer.Settings.Get(client.KeyEnv).Members() {
			if value := variable.Value; variableReference.MatchString(value.Str()) && !client.IsCommentKey(variable.Name) {
				r.Add(envNotExpanded, value.Pos, "the value of %s is not expanded", variable.Name).Key(client.EnvKey(variable.Name)).
					Detail("Programs get the text as written, variable names and all. " +
						"Write the whole value, or set it in the shell's profile.")
			}
		}
	}
}

func checkSecrets(r *run) {
	for _, layer := range r.Layers {
		for _, field := range layer.Settings.Members() {
			// Rules are searched as they are checked.
			if field.Name != client.KeyPermissions {
				r.secretsBelow(field.Value, field.Name)
			}
		}
	}
	if r.MCP != nil {
		r.secretsBelow(r.MCP, "mcp")
	}
}

func (r *run) secretsBelow(node *tree.Node, key string) {
	if node.Kind == tree.String && node.Derived == "" {
		r.secretIn(node, key)
	}
	for _, item := range node.Items {
		r.secretsBelow(item, key)
	}
	for _, field := range node.Fields {
		if field.Value.Kind >= tree.String {
			r.secretsBelow(field.Value, key+"."+field.Name)
		}
	}
}

func (r *run) secretIn(value *tree.Node, key string) {
	parent, name := "", key
	if dot := strings.LastIndexByte(key, '.'); dot >= 0 {
		parent, name = key[:dot], key[dot+1:]
	}
	named := (strings.HasSuffix(parent, "env") || strings.HasSuffix(parent, "headers")) && secret.IsValueOf(name, value.Text)
	if named || len(secret.Find(value.Text)) > 0 {
		r.Add(diag.LiteralSecret, value.Pos, "%s holds a literal credential", key).Key(key).
			Detail("Settings files are shared, committed or readable by everyone on the machine. " +
				"Revoke it, and supply it at run time, by the environment or apiKeyHelper.")
	}
}
