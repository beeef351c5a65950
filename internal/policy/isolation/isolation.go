// Package isolation reads a profile's isolation block into a typed struct, and reports what is wrong with it.
package isolation

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidIsolation = diag.Define("invalid-isolation", diag.Error)
	isolationExposes = diag.Define("isolation-exposes-protected", diag.Error)
	isolationUnused  = diag.Define("isolation-unused", diag.Warning)
)

// Isolation is a profile's boundary, with defaults filled in. Without a block only Resources is set.
type Isolation struct {
	// Isolated is set if the policy is only ever used inside a boundary, whether built by ccfleet or asserted with external.
	Isolated bool
	// Bypass and External are the attributes as written, or nil.
	Bypass, External *tree.Node
	// Egress lists every host that the agent may reach: the valid entries in canonical spelling,
	// then the provider's, each once. It is nil if the profile writes no egress.
	Egress *tree.Node
	// Proxy is nil if the boundary reaches hosts directly.
	Proxy *Proxy
	// CA is empty without the attribute.
	CA Authorities
	// Mounts are the well-formed entries of mounts.
	Mounts []Mount
	// PassedEnv names the variables that cross the boundary, sorted: the provider's credentials and those in env, less the protected ones.
	PassedEnv []string
	// FileEnv are the variables in PassedEnv that name a file. The file has to be passed in too.
	FileEnv []string
	// ProviderEnv points the client at the provider that the block names.
	ProviderEnv map[string]string

	Image, ClientVersion  string
	Packages              []string
	Resources             Resources
	Runtime, RuntimeClass string
}

// Enforced reports whether every use of the profile is inside a boundary that the build itself sets up.
func (i Isolation) Enforced() bool { return i.Isolated && i.External == nil }

// reader fills in an Isolation from one profile.
type reader struct {
	Isolation
	diag.List
	profile *resolve.Profile
	block   *tree.Node
	view    *client.View // of the managed settings
	// named is the provider in the block, or the zero one. used is the one that the client will call.
	named, used catalog.Provider
}

// Read returns a profile's isolation and its faults. violations are the profile's floor violations:
// after any error, a missing model endpoint is probably a consequence, and is not reported.
func Read(p *resolve.Profile, violations diag.List) (Isolation, diag.List) {
	if p.Isolation == nil {
		return Isolation{Resources: defaultResources}, nil
	}
	r := &reader{profile: p, block: p.Isolation, view: p.View(catalog.AnySystem)}
	r.readAttributes()
	r.readProvider()
	r.readEgress()
	r.readProxy()
	r.readAuthorities()
	if r.Egress != nil && !slices.Concat(violations, p.ExceptionFaults, r.List).Has(diag.Error) {
		r.checkModelEndpoints()
		r.checkCollectors()
		r.checkFetch()
	}
	r.readMounts()
	r.readEnv()
	r.readBypass()
	if p.Abstract() {
		return r.Isolation, nil // it is checked through its descendants
	}
	return r.Isolation, r.List
}

// Of returns a profile's isolation without its faults.
func Of(p *resolve.Profile) Isolation {
	isolation, _ := Read(p, nil)
	return isolation
}
