package client

import "github.com/ccfleet/ccfleet/internal/tree"

// DenyFile returns the entry of KeyCredentialFiles that hides a path.
func DenyFile(path string, origin tree.Origin) *tree.Node { return denial("path", path, origin) }

// DenyVariable returns the entry of KeyCredentialEnv that hides a variable.
func DenyVariable(name string, origin tree.Origin) *tree.Node { return denial("name", name, origin) }

func denial(field, value string, origin tree.Origin) *tree.Node {
	return tree.NewObject(origin, tree.Member(field, tree.NewString(value, origin)), tree.Member("mode", tree.NewString("deny", origin)))
}

// CredentialVariable returns the variable in an entry of KeyCredentialEnv.
func CredentialVariable(entry *tree.Node) string { return entry.Get("name").Str() }

// MasksCredential reports whether an entry hides a credential from commands, and yet sends it to the hosts that it names.
func MasksCredential(entry *tree.Node) bool { return entry.Get("mode").Str() == "mask" }
