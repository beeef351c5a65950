package isolation

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const defaultImage = "docker.io/library/node:22-bookworm-slim"

var isDNSLabel = form(`^[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?$`)

// form returns the test for a regular expression, which is compiled at its first use.
func form(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// textAttributes are written into Containerfiles, scripts and YAML, so each has a form with no character that is special there.
var textAttributes = []struct {
	name string
	fits func(string) bool
	hint string
}{
	{"image", form(`^([a-z0-9][a-z0-9.-]*:[0-9]+/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`),
		`Write an image reference, such as "registry.example.com/base:1.2", with or without "@sha256:...".`},
	{
		"client_version", form(`^(0|[1-9][0-9]{0,8})(\.(0|[1-9][0-9]{0,8})){2}$`),
		`Write one release, such as "` + catalog.Version + `", so that every build gets the same client.`,
	},
	{
		"packages", form(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+](:[a-z0-9]+)?(=[0-9][A-Za-z0-9.+:~-]*)?$`),
		`Write one Debian package an entry, as "make" or "make=4.3-4.1".`,
	},
	{"region", isDNSLabel, `Write the provider's name for it, such as "us-east-1".`},
	{"foundry_resource", isDNSLabel, "Write the resource's name, which is the first label of its host."},
	{"runtime", form(`^[A-Za-z0-9][\w.-]*$`), `Write the name under which the engine knows the runtime, such as "runsc".`},
	{
		"runtime_class", form(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?){0,2}$`),
		`Write the name of a RuntimeClass, such as "gvisor".`,
	},
}

func (r *reader) readAttributes() {
	for _, attribute := range textAttributes {
		value := r.block.Get(attribute.name)
		values := value.Entries()
		if value.Is(tree.String) {
			values = []*tree.Node{value}
		}
		for _, value := range values {
			if !attribute.fits(value.Text) {
				r.Add(invalidIsolation, value.Pos, "%s is not valid in %s", value, attribute.name).Detail("%s", attribute.hint)
			}
		}
	}
	r.Image, r.Packages = cmp.Or(r.block.Get("image").Str(), defaultImage), r.block.Get("packages").Strings()
	r.Runtime, r.RuntimeClass = r.block.Get("runtime").Str(), r.block.Get("runtime_class").Str()
	r.Resources = readResources(r.block.Get("resources"), &r.List)
	r.readClientVersion()
	r.noteUnused()
}

// readClientVersion takes the release that is written, or else the tested one, moved into the policy's range.
func (r *reader) readClientVersion() {
	written := r.block.Get("client_version")
	if written == nil {
		r.ClientVersion = cmp.Or(r.view.VersionBlock(catalog.Version).Value.Str(), catalog.Version)
		return
	}
	r.ClientVersion = written.Text
	if bound := r.view.VersionBlock(written.Text); bound.Value != nil && catalog.IsVersion(written.Text) {
		r.Add(invalidIsolation, written.Pos, "client %s is outside the policy's %s", written.Text, bound.Key).
			Detail("It would refuse to start. Install a release that the policy accepts, such as %s.", bound.Value).
			See(bound.Value.Pos, "the bound")
	}
}

// noteUnused looks only at the profile's own attributes, since an inherited one may be there for a sibling.
// A profile with no targets may be there for its descendants.
func (r *reader) noteUnused() {
	p := r.profile
	for _, own := range p.Source.Isolation.Members() {
		reads := func(t resolve.Target) bool { return slices.Contains(t.Attributes, own.Name) }
		if readers := p.Fleet.TargetNames(reads); readers != nil && len(p.Targets) > 0 && !p.HasTarget(reads) {
			r.Add(isolationUnused, own.At, "none of the profile's targets uses %s", own.Name).
				Detail("It is for %s.", text.Series(readers, "and"))
		}
	}
}
