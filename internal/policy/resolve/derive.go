package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// derive adds the values that the compiler writes for every profile. None of them is inherited.
func (p *Profile) derive() {
	p.deriveProtection()
	p.deriveBans()
	p.deriveGuard()
	p.deriveStamp()
	p.deriveSeal()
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

// deriveStamp names the profile in the client's telemetry, after the attributes that the authors wrote.
func (p *Profile) deriveStamp() {
	stamp, env := p.Fleet.Config.StampTelemetry, p.Managed.Get(catalog.KeyEnv)
	written := env.Get(usage.AttributesVariable)
	// A value of the wrong type is left for the checks to report.
	if !stamp.IsTrue() || !tree.Are(tree.Object, env, nil) || !tree.Are(tree.String, written, nil) {
		return
	}
	pairs := slices.DeleteFunc(strings.Split(written.Str(), ","), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.TrimSpace(pair) == "" || strings.TrimSpace(name) == usage.ProfileAttribute
	})
	origin := stamp.Because("stamp_telemetry names the profile")
	if len(pairs) > 0 {
		origin = written.Origin // a fault in it is the author's
	}
	value := strings.Join(append(pairs, usage.ProfileAttribute+"="+p.Name), ",")
	p.Managed = p.Managed.With(tree.NewString(value, origin), catalog.KeyEnv, usage.AttributesVariable)
}
