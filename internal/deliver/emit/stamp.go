package emit

import (
	"path"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// stamp describes what the profile installs on a system, whose settings and files have been written.
// A target installs the stamp itself only if o.release.Stamped().
func (o *output) stamp(system catalog.System) dist.Stamp {
	stamp := dist.NewStamp(o.files, o.profile.Name, system, o.release)
	stamp.NeedsIsolation = o.profile.Bypass() || o.isolation.Isolated
	view := o.profile.On(system).View(system)
	stamp.NeedsGuard = view.NeedsGuard(catalog.Linux) || view.NeedsGuard(system)
	stamp.NeedsSandbox = system == catalog.Linux && view.Sandbox().On()
	return stamp
}

// writeStamps puts a stamp beside the settings of each system.
func (o *output) writeStamps() {
	if !o.release.Stamped() {
		return
	}
	for _, system := range o.profile.TargetSystems() {
		name := path.Join(dist.SystemDir(o.profile.Name, system), dist.StampName)
		o.files = append(o.files, result.File{Path: name, Data: o.stamp(system).Encode(), Profile: o.profile.Name})
	}
}
