package emit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// clientSettings are the files in a project that configure the next client to run there.
var clientSettings = []string{catalog.ProjectFile, catalog.LocalFile}

// boundary is what the templates of the three isolating targets have in common.
type boundary struct {
	isolation.Isolation
	Profile string
	Policy  []result.File // the contents of /etc/claude-code
	Shipped []resolve.Shipment
	Guard   string // where the policy expects the guard; empty if it has no use for it
	// Guards are the build's own, one for each processor. Without any, the user supplies the guard.
	Guards []dist.Program
	// TrustEnv are the variables that lead to the company's certificates.
	TrustEnv []string
	// ClientState is the client's ~/.claude.json at the start.
	ClientState string
}

// ownHosts is NO_PROXY inside every boundary: nothing else can be reached without its proxy.
const ownHosts = "localhost,127.0.0.1,::1"

// boundary returns the data for an isolating target's templates. It returns false if the profile has no egress list.
func (o *output) boundary() (boundary, bool) {
	p := o.profile
	if o.isolation.Egress == nil {
		if !p.Bypass() || o.isolation.External != nil { // otherwise bypass-needs-isolation says so
			o.refuse(p.Source.Pos, "%s needs an egress list", o.target.Name).Detail("Add isolation { egress = [...] }; [] means no host.")
		}
		return boundary{}, false
	}
	o.refuseProxyEnv()
	b := boundary{
		Isolation: o.isolation, Profile: p.Name, Policy: policyFiles(p.Managed, p.MCP), Shipped: p.Shipments(),
		TrustEnv: isolation.TrustEnv, ClientState: catalog.FirstRunDone,
	}
	if o.view().NeedsGuard(o.system()) {
		b.Guard, b.Guards = o.system().GuardPath(), o.release.For(o.system(), dist.Guard)
	}
	return b, true
}

// contents returns the policy and all that goes with it, by their paths in a target's directory.
func (b boundary) contents() []result.File {
	files := slices.Concat(b.Policy, shippedFiles(b.Shipped))
	if b.CA.PEM != nil {
		files = append(files, result.File{Path: "ca.crt", Data: b.CA.PEM})
	}
	return files
}

// ShippedRoots returns the few paths, below the root, that hold the shipped files and nothing else.
func (b boundary) ShippedRoots() (roots []string) {
	for _, file := range b.Shipped {
		root := catalog.Linux.FilesDirectory()
		if below, managed := strings.CutPrefix(file.Path, catalog.Linux.ManagedDirectory()+"/"); managed {
			first, _, _ := strings.Cut(below, "/")
			root = catalog.Linux.ManagedDirectory() + "/" + first
		}
		roots = append(roots, root)
	}
	return slices.Compact(roots) // the files are sorted
}

// refuseProxyEnv reports the settings' variables that would replace the boundary's own.
func (o *output) refuseProxyEnv() {
	for _, variable := range o.view().Env().Members() {
		switch name := strings.ToUpper(variable.Name); {
		case variable.Value.Derived != nil: // seal writes each proxy variable in upper and lower case; the author's own is reported
		case name == "NO_PROXY":
			if host := o.isolation.Unproxied(variable.Value.Text); host != nil {
				o.refuse(variable.At, "%s would lead calls to %s away from the boundary's proxy", variable.Name, host.Text).
					Key(catalog.EnvKey(variable.Name)).See(host.Pos, "listed here").
					Detail("That proxy is the only way out, so they would fail. Drop the variable for this profile. " +
						"To go round a company proxy, list the host in the isolation block's direct.")
			}
		case slices.Contains(catalog.ProxyVariables, name):
			o.refuse(variable.At, "%s would lead the client away from the boundary's proxy", variable.Name).
				Key(catalog.EnvKey(variable.Name)).
				Detail("That proxy is the only way out, so nothing would be reachable. Drop the variable for this profile, " +
					"and name a company proxy in the isolation block's proxy.")
		}
	}
}

// refuseEnvScrub reports the variable that makes the client start a full sandbox of its own, which no boundary permits.
func (o *output) refuseEnvScrub() {
	if value := o.view(resolve.Snippets...).SwitchedOn(catalog.EnvScrub); value != nil {
		o.refuse(value.Pos, "%s cannot work inside a boundary", catalog.EnvScrub).Key(catalog.EnvKey(catalog.EnvScrub)).
			Detail("It runs each command in a sandbox that cannot be nested, so every shell command would fail. " +
				"Drop it for this profile, and list secrets in protect's env.")
	}
}
