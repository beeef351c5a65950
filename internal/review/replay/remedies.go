package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const mostRemedies = 10

// broken is a distinct call that fails in the sandbox.
type broken struct {
	record
	crowd
	obstacle *obstacle.Obstacle
}

// A change is an approved fragment to include, or a host to allow.
type change struct{ fragment, host string }

// remedies tries each change on the calls, and returns the number of calls with the changes that mend the most.
func (s *judges) remedies(calls []*broken, refuses Refusal) (total int, best []result.Remedy) {
	found, mended := map[change]*result.Remedy{}, map[change]*crowd{}
	for _, group := range lists.Group(calls, func(b *broken) *judge { return s.judgeFor(b.profile, b.system) }) {
		j := s.judgeFor(group[0].profile, group[0].system)
		slices.SortStableFunc(group, func(a, b *broken) int { return b.calls - a.calls })
		for c, settings := range changesFor(j.forms[0], group, refuses) {
			concerned := lists.Filter(group, func(b *broken) bool { return c.host == "" || c.host == b.obstacle.Host })
			for _, b := range mendedBy(j, settings, concerned) {
				if found[c] == nil {
					found[c], mended[c] = &result.Remedy{Fragment: c.fragment, Host: c.host}, &crowd{}
				}
				mended[c].join(b.crowd)
				found[c].Causes = addNew(found[c].Causes, b.obstacle.Cause, mostExamples)
				found[c].Profiles = addNew(found[c].Profiles, j.name, math.MaxInt)
			}
		}
	}
	best = []result.Remedy{}
	for c, r := range found {
		r.Mends, r.Users = mended[c].calls, len(mended[c].users)
		best = append(best, *r)
	}
	slices.SortFunc(best, func(a, b result.Remedy) int {
		return cmp.Or(b.Mends-a.Mends, cmp.Compare(a.Fragment, b.Fragment), cmp.Compare(a.Host, b.Host))
	})
	for _, b := range calls {
		total += b.calls
	}
	return total, best[:min(len(best), mostRemedies)]
}

// changesFor returns the managed settings of each change that the profile's floors admit.
func changesFor(p *resolve.Profile, calls []*broken, refuses Refusal) map[change]*tree.Node {
	changes := map[change]*tree.Node{}
	holders := lists.Filter(p.Lineage(), (*resolve.Profile).HasFloor)
	for _, holder := range holders {
		for _, offer := range p.Offers(holder) {
			refusesIt := func(h *resolve.Profile) bool {
				return (h != p || h.Source.Approve != nil) && !slices.Contains(h.OfferNames(), offer.Name)
			}
			if !slices.ContainsFunc(holders, refusesIt) {
				changes[change{fragment: offer.Name}] = offer.Managed
			}
		}
	}
	callsTo := map[string]int{}
	for _, b := range calls {
		if o := b.obstacle; o.Cause == obstacle.UnlistedHost && !isolation.AnyoneCanPublishOn(o.Host) {
			callsTo[o.Host] += b.calls
		}
	}
	hosts := slices.SortedFunc(maps.Keys(callsTo), func(a, b string) int { return cmp.Or(callsTo[b]-callsTo[a], cmp.Compare(a, b)) })
	for _, host := range hosts[:min(len(hosts), mostRemedies)] {
		if !refuses(p, catalog.KeyAllowedDomains, host) {
			changes[change{host: host}] = (*tree.Node)(nil).Set(catalog.KeyAllowedDomains, tree.NewStrings(p.Source.Origin, host))
		}
	}
	return changes
}

// mendedBy returns the calls that are neither denied nor broken once the judge's profile has more settings.
// Most changes do nothing for most causes, so a cause is given up if its first calls stay broken.
func mendedBy(j *judge, settings *tree.Node, calls []*broken) (mended []*broken) {
	const sample = 200
	wider := j.forms[0].Adding(settings).Evaluator(j.System())
	model := obstacle.NewModel(wider.View)
	works := func(b *broken) bool {
		q, _ := b.question() // it has been asked once
		request := wider.At(q.place).Request(q.call)
		d := request.In(q.mode)
		return d.Verdict != permission.Deny && model.Breaking(request, d) == nil
	}
	for _, alike := range lists.Group(calls, func(b *broken) string { return b.obstacle.Cause }) {
		if !slices.ContainsFunc(alike[:min(len(alike), sample)], works) {
			continue
		}
		for i, isMended := range parallel.Map(alike, works) {
			if isMended {
				mended = append(mended, alike[i])
			}
		}
	}
	return mended
}
