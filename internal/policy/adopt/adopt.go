// Package adopt works with the settings that people have already: it arranges them as profiles, and merges a snippet into them.
package adopt

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// File is one settings file, read.
type File struct {
	Path string
	client.Layer
	// Servers are those of a managed-mcp.json by name, or nil. Such a file by itself has no Settings.
	Servers   *tree.Node
	ExtraKeys []string
	Remarks   []tree.Remark
	// Inherited is what the profile has without writing it, or nil.
	Inherited *tree.Node

	others []string // the names of the files that were joined to it
}

// own returns what the profile must write, or nil.
func (f File) own() *tree.Node { return without(f.Settings, Common(f.Settings, f.Inherited)) }

// profileScope returns the attribute that holds the settings. A profile has none for a local file.
func (f File) profileScope() catalog.Scope {
	if f.Scope == catalog.Local {
		return catalog.Project
	}
	return f.Scope
}

// Options are those of compiler.ImportOptions.
type Options struct {
	Name              string
	Isolated, NoFleet bool
	// Extends is the parent in a policy that is there already, and Taken are the names of that policy's profiles.
	Extends string
	Taken   []string
}

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// Write returns the files as HCL, and the name of each one's profile. The error is for a name that the profile may not have.
func Write(files []File, options Options) (hcl []byte, names []string, err error) {
	if slices.Contains(options.Taken, options.Name) {
		return nil, nil, fmt.Errorf("the policy has a profile %q already; choose another name", options.Name)
	}
	if options.Name != "" && !syntax.IsProfileName(options.Name) {
		return nil, nil, fmt.Errorf("%q cannot name a profile; use lower-case letters, digits, - and _", options.Name)
	}
	var (
		blocks               []syntax.Block
		remarks              []tree.Remark
		extraKeys, bypassing []string
		shared               *tree.Node
	)
	parent, taken := options.Extends, slices.Clone(options.Taken)
	if len(files) > 1 {
		attributes := append(extends(parent), field("abstract", tree.NewBool(true, tree.Origin{})))
		parent, shared = cmp.Or(options.Name, unusedName("shared", taken)), sharedSettings(files)
		blocks = append(blocks, profile(parent, "What the profiles below have in common.", files[0].profileScope(), shared, attributes...))
		taken = append(taken, parent)
	}
	for _, file := range files {
		name := unusedName(file.Path, taken)
		if len(files) == 1 {
			name = cmp.Or(options.Name, name)
		}
		names, taken = append(names, name), append(taken, name)
		from := text.Series(append([]string{path.Base(file.Path)}, file.others...), "and")
		block := profile(name, "Imported from "+from+".", file.profileScope(), without(file.own(), shared), extends(parent)...)
		if file.Servers != nil {
			block.Attributes = append(block.Attributes, field("mcp", file.Servers))
		}
		if options.Isolated {
			block.Blocks, bypassing = []syntax.Block{isolation(file.Settings)}, append(bypassing, name)
		}
		blocks, remarks, extraKeys = append(blocks, block), append(remarks, file.Remarks...), append(extraKeys, file.ExtraKeys...)
	}
	extraKeys = lists.SortedSet(extraKeys)
	return syntax.Write(withFleet(blocks, extraKeys, bypassing, options.NoFleet), remarks), names, nil
}

func extends(parent string) []tree.Field {
	if parent == "" {
		return nil
	}
	return []tree.Field{field("extends", tree.NewString(parent, tree.Origin{}))}
}

func field(name string, value *tree.Node) tree.Field { return tree.Field{Name: name, Value: value} }

func profile(name, comment string, scope catalog.Scope, settings *tree.Node, attributes ...tree.Field) syntax.Block {
	if settings != nil {
		attributes = append(attributes, field(string(scope), settings))
	}
	return syntax.Block{Comment: comment, Type: "profile", Label: name, Attributes: attributes}
}

func isolation(settings *tree.Node) syntax.Block {
	block := syntax.Block{
		Comment: "Asserted, not enforced. Say here what isolates these machines, or use an isolation target.",
		Type:    "isolation", Attributes: []tree.Field{field("external", tree.NewString("Declared on import", tree.Origin{}))},
	}
	if settings.Lookup(catalog.KeyBypassLock) == nil {
		block.Attributes = append(block.Attributes, field("bypass", tree.NewBool(true, tree.Origin{})))
	}
	return block
}

// withFleet puts what the profiles need from the fleet block in front of them: as that block, or as a comment.
func withFleet(blocks []syntax.Block, extraKeys, bypassing []string, asComment bool) []syntax.Block {
	fleet := syntax.Block{Type: "fleet"}
	if len(bypassing) > 0 {
		fleet.Attributes = append(fleet.Attributes, field("bypass_profiles", tree.NewStrings(tree.Origin{}, bypassing...)))
	}
	if len(extraKeys) > 0 {
		fleet.Attributes = append(fleet.Attributes, field("extra_keys", tree.NewStrings(tree.Origin{}, extraKeys...)))
	}
	if len(fleet.Attributes) > 0 && !asComment {
		return slices.Insert(blocks, 0, fleet)
	}
	for _, attribute := range fleet.Attributes {
		blocks[0].Comment += fmt.Sprintf("\nAdd these to the policy's %s: %s", attribute.Name, attribute.Value)
	}
	return blocks
}

var conventionalNames = []string{
	"managed-settings", "user-settings", "project-settings", "settings", "managed",
	"user", "project", "local", "claude", "claude-code", "claudecode", "etc", "standard-input",
}

// unusedName takes a profile's name from the last part of the path that is more than convention.
func unusedName(file string, taken []string) string {
	stem := "imported"
	if path.Dir(file) == "/dev/fd" { // a shell's <(...)
		file = ""
	}
	for element := range strings.SplitSeq(strings.ToLower(file), "/") {
		element, _, _ = strings.Cut(strings.TrimLeft(element, "."), ".")
		element = strings.Trim(notInName.ReplaceAllString(element, "-"), "-_")
		if syntax.IsProfileName(element) && !slices.Contains(conventionalNames, element) {
			stem = element
		}
	}
	name := stem
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// HasRepeats reports whether a repeated key still overrides a value somewhere in the document.
func HasRepeats(node *tree.Node) bool {
	return node.Overrode != nil || slices.ContainsFunc(node.Items, HasRepeats) ||
		slices.ContainsFunc(node.Fields, func(f tree.Field) bool { return !catalog.IsCommentKey(f.Name) && HasRepeats(f.Value) })
}
