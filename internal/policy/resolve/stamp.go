package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/tree"
)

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
