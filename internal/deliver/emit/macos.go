package emit

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"howett.net/plist"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var reverseDNS = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`) })

// payload holds the keys that a configuration profile and each of its payloads have in common.
type payload[Content any] struct {
	PayloadType, PayloadIdentifier, PayloadUUID, PayloadDisplayName string
	PayloadVersion                                                  int
	PayloadContent                                                  Content

	PayloadScope        string `plist:",omitempty"`
	PayloadDescription  string `plist:",omitempty"`
	PayloadOrganization string `plist:",omitempty"`
}

// newPayload derives the UUID from the identifier, so that every build of a profile replaces the last.
func newPayload[Content any](kind, identifier, name string, content Content) payload[Content] {
	id := strings.ToUpper(uuid.NewSHA1(uuid.NameSpaceDNS, []byte(identifier)).String())
	return payload[Content]{
		PayloadType: kind, PayloadIdentifier: identifier, PayloadUUID: id,
		PayloadDisplayName: name, PayloadVersion: 1, PayloadContent: content,
	}
}

type forcedPreferences struct {
	Settings plistNode `plist:"mcx_preference_settings"`
}

type domains map[string]struct{ Forced []forcedPreferences }

func checkMacOS(o *output) {
	p, config := o.profile, o.profile.Fleet.Config
	o.checkPlist(p.Managed, "")
	o.checkPlist(p.Source.Description, "")
	o.checkPlist(config.Organization, "")
	if prefix := config.Identifier; prefix != nil && !reverseDNS().MatchString(prefix.Text) {
		o.refuse(prefix.Pos, "%s cannot start a payload identifier", prefix).Detail(`Write your domain backwards, as in "com.example".`)
	}
}

func macOS(o *output) {
	p, config := o.profile, o.profile.Fleet.Config
	identifier := cmp.Or(config.Identifier.Str(), "ccfleet") + ".claude-code." + p.Name
	preferences := newPayload("com.apple.ManagedClient.preferences", identifier+".settings", "Claude Code managed settings",
		domains{catalog.PreferenceDomain: {[]forcedPreferences{{plistNode{p.Managed}}}}})
	profile := newPayload("Configuration", identifier, "Claude Code: "+p.Name, []payload[domains]{preferences})
	profile.PayloadScope, profile.PayloadOrganization = "System", config.Organization.Str()
	profile.PayloadDescription = cmp.Or(p.Source.Description.Str(), "Managed settings for Claude Code")

	o.write("macos/"+p.Name+".mobileconfig", encodePlist(profile))
	o.write("macos/"+catalog.PreferenceDomain+".plist", encodePlist(plistNode{p.Managed}))
	install := o.installer()
	o.write("macos/README.md", render("macos.md", install))
	o.writeBelow("macos", result.File{Path: "install.sh", Data: render("install.sh", install), Executable: true})
}

// checkPlist refuses the values that an XML property list would lose or change.
func (o *output) checkPlist(n *tree.Node, key string) {
	switch {
	case n.Is(tree.Null):
		o.refuse(n.Pos, "a property list has no null").Key(key).Detail("Remove the value.")
	case n.Is(tree.Number) && !strings.Contains(n.Text, "."):
		if _, err := strconv.ParseInt(n.Text, 10, 64); err != nil {
			o.refuse(n.Pos, "the number does not fit a property list").Key(key).Detail("Whole numbers there have 64 bits.")
		}
	case n.Is(tree.String):
		o.checkXMLText(n.Text, n.Pos, key)
	}
	for _, item := range n.Entries() {
		o.checkPlist(item, key)
	}
	for _, field := range n.Members() {
		child := tree.JoinKey(key, field.Name)
		o.checkXMLText(field.Name, field.At, child)
		o.checkPlist(field.Value, child)
	}
}

func (o *output) checkXMLText(text string, at tree.Pos, key string) {
	for _, r := range text {
		if control := r < ' ' && !strings.ContainsRune("\t\n\r", r); control || r == 0xFFFE || r == 0xFFFF {
			o.refuse(at, "a property list cannot hold the character %U", r).Key(key).Detail("XML has no spelling for it. Remove it.")
			return
		}
	}
}

// plistNode gives a tree to the property list encoder as native values.
type plistNode struct{ node *tree.Node }

func (p plistNode) MarshalPlist() (any, error) {
	switch n := p.node; n.Kind {
	case tree.Bool:
		return n.IsTrue(), nil
	case tree.Number:
		if whole, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
			return whole, nil
		}
		return strconv.ParseFloat(n.Text, 64)
	case tree.List:
		return lists.Map(n.Items, func(item *tree.Node) plistNode { return plistNode{item} }), nil
	case tree.Object:
		fields := make(map[string]plistNode, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Name] = plistNode{field.Value}
		}
		return fields, nil
	}
	return p.node.Text, nil
}

// encodePlist writes "$" as a character reference, since Fleet's GitOps would take $defaults or $HOME for a variable of its own.
func encodePlist[T any](value T) []byte {
	data, _ := plist.MarshalIndent(value, plist.XMLFormat, "\t") // a tree's numbers always parse
	return append(bytes.ReplaceAll(data, []byte("$"), []byte("&#36;")), '\n')
}
