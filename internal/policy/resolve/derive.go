package resolve

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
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
	for _, key := range []string{catalog.KeyHardDeny, catalog.KeySoftDeny, catalog.KeyAutoEnvironment} {
		if list := p.Managed.Lookup(key); settable(catalog.KeyAutoMode) && tree.Are(tree.List, list, nil) && len(list.Entries()) == 0 {
			origin := p.Source.Because("without it, any user's file could replace the built-in entries")
			p.Managed = p.Managed.Set(key, tree.NewStrings(origin, catalog.Defaults))
		}
	}
	if !p.Bypass() && settable(catalog.KeyPermissions) && p.Managed.Lookup(catalog.KeyBypassLock) == nil {
		origin := p.Source.Because("only a profile with isolation { bypass = true } may bypass permissions")
		p.Managed = p.Managed.Set(catalog.KeyBypassLock, tree.NewString(catalog.Disable, origin))
	}
}
