package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sandboxApproves reports whether a profile's sandboxed commands run without a prompt, its snippets taken in.
func sandboxApproves(p *resolve.Profile) bool {
	return p.View(client.AnySystem, resolve.Snippets...).Sandbox().Approves()
}

// notAlsoDenied returns a document's allowed domains, less those that it denies.
func notAlsoDenied(settings *tree.Node) *tree.Node {
	allowed, denied := settings.Lookup(client.KeyAllowedDomains), settings.Lookup(client.KeyDeniedDomains)
	return tree.NewList(tree.Origin{}, uncovered(allowed, denied, nil, client.CoversHost)...)
}

// sandboxSwitch reads the sandbox's other keys in the light of its being switched on or off. With no
// sandbox a command reached everything, so no list of hosts or paths that comes with one is a grant.
func (d *document) sandboxSwitch() {
	before, after := d.viewBefore.Sandbox(), d.viewAfter.Sandbox()
	if before.On() == after.On() {
		return
	}
	d.changes = slices.DeleteFunc(d.changes, func(change change) bool {
		key := strings.TrimPrefix(change.Key, d.prefix)
		configures := strings.HasPrefix(key, client.KeySandbox+".") && key != client.KeySandboxEnabled
		return configures && (before.On() || change.Direction == looser && !client.Lookup(key).RunsProgram())
	})
	if after.Approves() {
		d.add(looser, d.prefix+client.KeySandboxApproves, is(after.Approval().Origin), "takes effect").
			Detail = "Sandboxed commands run without a prompt."
	}
}
