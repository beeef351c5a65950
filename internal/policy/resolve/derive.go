package resolve

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// derive adds the values that the compiler writes for every profile. None of them is inherited.
func (p *Profile) derive() {
	p.deriveProtection()
	p.deriveGuard()
	p.deriveStamp()
	p.Documents = p.Sealed(p.Systems())
	// A value of the wrong type is left for the checks to report.
	settable := func(key string) bool { return tree.Are(tree.Object, p.Managed.Get(key), nil) }
	for _, key := range []string{client.KeyHardDeny, client.KeySoftDeny, client.KeyAutoEnvironment} {
		if list := p.Managed.Lookup(key); settable(client.KeyAutoMode) && tree.Are(tree.List, list, nil) && len(list.Entries()) == 0 {
			origin := p.Source.Because("without it, any user's file could replace the built-in entries")
			p.Managed = p.Managed.Set(key, tree.NewStrings(origin, client.Defaults))
		}
	}
	if !p.Bypass() && settable(client.KeyPermissions) && p.Managed.Lookup(client.KeyBypassLock) == nil {
		origin := p.Source.Because("only a profile with isolation { bypass = true } may bypass permissions")
		p.Managed = p.Managed.Set(client.KeyBypassLock, tree.NewString(client.Disable, origin))
	}
}
