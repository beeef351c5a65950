package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/host"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// isolation compares the boundary around the client. An attribute that is not named here is unclassified.
func (p *pair) isolation() {
	p.allowlist(listChange{key: "isolation.egress", before: p.before.Egress(), after: p.after.Egress(), covers: egressCovers})
	eachField(p.before.Isolation, p.after.Isolation, func(name string, before, after *tree.Node) {
		key := "isolation." + name
		switch name {
		case "egress":
		case "bypass":
			if before.IsTrue() != after.IsTrue() {
				p.replaced(byPresence(after.IsTrue(), looser), key, before, after)
			}
		case "mounts":
			p.list(listChange{key: key, before: before, after: after, gain: looser, covers: func(a, b *tree.Node) bool {
				return strings.TrimSuffix(a.Text, ":ro") == strings.TrimSuffix(b.Text, ":ro") // every mount is read-only
			}})
		case "env":
			p.list(listChange{key: key, before: before, after: after, gain: looser})
		case "packages":
			p.list(listChange{key: key, before: before, after: after, gain: unclassified})
		case "external":
			direction := unclassified
			if before == nil || after == nil && (p.after.Isolated || !p.after.Bypass) {
				direction = byPresence(after != nil, looser)
			}
			p.replaced(direction, key, before, after).Detail = "External isolation is asserted, and nothing here enforces it."
		case "runtime", "runtime_class":
			direction := unclassified
			if after == nil {
				direction = looser
			}
			p.replaced(direction, key, before, after)
		case "resources":
			p.replaced(betweenResources(p.before.Resources(), p.after.Resources()), key, before, after)
		default:
			p.replaced(unclassified, key, before, after)
		}
	})
}

// byPresence returns the direction of something's coming, or else of its going.
func byPresence(comes bool, coming review.Direction) review.Direction {
	if comes {
		return coming
	}
	return opposite(coming)
}

// egressCovers knows that the proxy takes a host with no port to mean the web's two.
func egressCovers(wide, narrow *tree.Node) bool {
	_, widePort := host.Split(wide.Text)
	_, port := host.Split(narrow.Text)
	return hostCovers(wide, narrow) && (widePort == port || port == "80" || port == "443")
}

func betweenResources(before, after resolve.Resources) review.Direction {
	return overall([]int{before.MilliCPUs - after.MilliCPUs, before.MemoryMiB - after.MemoryMiB, before.Processes - after.Processes}, byStrictness)
}

func (p *pair) targets() {
	before, after := p.before.Source.Targets, p.after.Source.Targets
	for _, target := range tree.Missing(before, after) {
		p.add(looser, "targets", was(target.Origin), "loses %s", target).Detail = "Machines that get the policy this way get no more builds."
	}
	for _, target := range tree.Missing(after, before) {
		p.add(unclassified, "targets", is(target.Origin), "gains %s", target).Detail = "The policy reaches other machines, and replaces what they had."
	}
}

// protect compares what the settings do not show of it: the variables, and the paths that an isolating target enforces itself.
func (p *pair) protect() {
	before, after := p.before.Protect, p.after.Protect
	p.list(listChange{key: "protect.env", before: before.Get("env"), after: after.Get("env"), gain: stricter})
	if !p.before.HasTarget(resolve.TargetSandboxRuntime) || !p.after.HasTarget(resolve.TargetSandboxRuntime) {
		return
	}
	paths := func(protect *tree.Node, read bool) *tree.Node {
		list := tree.NewList(tree.Origin{})
		for _, path := range slices.DeleteFunc(resolve.ProtectedPaths(protect), func(path resolve.ProtectedPath) bool { return read && !path.Read }) {
			list.Items = append(list.Items, tree.NewString(path.SandboxPath(), path.Entry.Because("protect "+path.Entry.String())))
		}
		return list
	}
	p.list(listChange{key: "protect.read", before: paths(before, true), after: paths(after, true), gain: stricter, covers: pathCovers})
	p.list(listChange{key: "protect.write", before: paths(before, false), after: paths(after, false), gain: stricter, covers: pathCovers})
}
