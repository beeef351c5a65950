package isolation

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidEgress    = diag.Define("invalid-egress", diag.Error)
	egressNotAllowed = diag.Define("egress-not-allowed", diag.Error)
	egressSharedHost = diag.Define("egress-shared-host", diag.Warning)
)

func (r *reader) readEgress() {
	written := r.block.Get("egress")
	if written == nil {
		return
	}
	for _, entry := range written.Items {
		if fault := hostFault(entry.Text); fault != "" {
			r.Add(invalidEgress, entry.Pos, "%s cannot be an egress host", entry).Detail("%s", fault)
		}
	}
	var hosts []*tree.Node
	for _, entry := range slices.Concat(written.Items, r.providerHosts()) {
		if canonical := canonicalHost(entry.Text); hostFault(entry.Text) == "" && r.profile.BanOn(canonical) == nil {
			hosts = append(hosts, tree.NewString(canonical, entry.Origin))
		}
	}
	r.Egress = tree.NewList(written.Origin, lists.UniqueBy(hosts, (*tree.Node).Str)...)
	r.checkEgress(r.profile.Fleet.Config.AllowedEgress)
}

func (r *reader) checkEgress(limit *tree.Node) {
	allowed := limit.Strings()
	for _, entry := range r.Egress.Items {
		if limit != nil && !catalog.HostCovered(allowed, entry.Text) {
			remedy := "Remove it"
			if entry.Derived != nil {
				remedy = "It comes with " + entry.Derived.Reason + ". Choose another"
			}
			r.Add(egressNotAllowed, entry.Pos, "%s is outside the fleet's allowed_egress", entry).
				Detail("%s, or ask the owners of the fleet block to allow it.", remedy).See(limit.Pos, "the limit")
		}
		if r.profile.Bypass() && isSharedHost(entry.Text) {
			r.Add(egressSharedHost, entry.Pos, "anyone can receive data at %s", entry).
				Detail("The proxy cannot tell your account there from a stranger's, and under bypass nobody reviews what is sent. " +
					"Use a mirror or a host of your own, or do that step outside the agent.")
		}
	}
}
