package resolve

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// derive adds the values that the compiler writes for every profile. None of them is inherited.
func (p *Profile) derive() {
	p.deriveProtection()
	p.deriveGuard()
	// A value of the wrong type is left for the checks to report.
	settable := func(key string) bool { return p.Managed.Get(key) == nil || p.Managed.Get(key).Kind == tree.Object }
	for _, name := range []string{"hard_deny", "soft_deny", "environment"} {
		if list := p.Managed.Get("autoMode", name); settable("autoMode") && (list == nil || list.Kind == tree.List && len(list.Items) == 0) {
			origin := p.Source.Because("without it, any user's file could replace the built-in entries")
			p.Managed = p.Managed.With(tree.NewList(origin, tree.NewString(client.Defaults, origin)), "autoMode", name)
		}
	}
	if !p.Bypass && settable("permissions") && p.Managed.Get("permissions", "disableBypassPermissionsMode") == nil {
		origin := p.Source.Because("only a profile with isolation { bypass = true } may bypass permissions")
		p.Managed = p.Managed.With(tree.NewString("disable", origin), "permissions", "disableBypassPermissionsMode")
	}
}
