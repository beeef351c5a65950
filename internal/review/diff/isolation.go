package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// boundary compares the boundary around the client. An attribute that is not named here is unclassified.
func (p *pair) boundary() {
	from, to := isolation.Of(p.before), isolation.Of(p.after)
	p.allowlist(listChange{key: "isolation.egress", before: from.Egress, after: to.Egress, covers: egressCovers})
	// Any authority can vouch for any host, so the certificates are compared, and not the names of their files.
	p.list(listChange{key: "isolation.ca", before: from.CA.Fingerprints, after: to.CA.Fingerprints, gain: looser})
	tree.EachChangedField(p.before.Isolation, p.after.Isolation, func(name string, before, after *tree.Node) {
		key := "isolation." + name
		switch name {
		case "egress", "ca": // compared above, by what they come to
		case "bypass":
			if before.IsTrue() != after.IsTrue() {
				p.replaced(byPresence(after.IsTrue(), looser), key, before, after)
			}
		case "mounts":
			p.list(listChange{key: key, before: before, after: after, gain: looser, covers: func(a, b *tree.Node) bool {
				return strings.TrimSuffix(a.Text, ":ro") == strings.TrimSuffix(b.Text, ":ro") // every mount is read-only
			}})
		case "env", "direct":
			p.list(listChange{key: key, before: before, after: after, gain: looser})
		case "packages":
			p.list(listChange{key: key, before: before, after: after, gain: unclassified})
		case "external":
			direction := unclassified
			if before == nil || after == nil && (to.Isolated || !p.after.Bypass()) {
				direction = byPresence(after != nil, looser)
			}
			p.replaced(direction, key, before, after).Detail = "External isolation is asserted, and nothing here enforces it."
		case "runtime", "runtime_class":
			direction := unclassified
			if after == nil {
				direction = looser
			}
			p.replaced(direction, key, before, after)
		case "proxy":
			if from.Proxy != nil && to.Proxy != nil && from.Proxy.URL() == to.Proxy.URL() {
				break
			}
			if after == nil {
				p.replaced(looser, key, before, after).Detail = "Traffic no longer passes the company's proxy."
			} else {
				p.replaced(unclassified, key, before, after).Detail = "This proxy gets all that the agent sends, and resolves its hosts."
			}
		case "resources":
			p.replaced(betweenResources(from.Resources, to.Resources), key, before, after)
		default:
			p.replaced(unclassified, key, before, after)
		}
	})
}

// byPresence returns coming if something was added, and the reverse if it was removed.
func byPresence(comes bool, coming result.Direction) result.Direction {
	if comes {
		return coming
	}
	return coming.Reversed()
}

// egressCovers reports whether one egress entry covers another. A host with no port means ports 80 and 443.
func egressCovers(wide, narrow *tree.Node) bool {
	_, port := catalog.SplitHost(narrow.Text)
	return catalog.CoversHost(wide, narrow) && (port == "" || slices.Contains(isolation.Ports(wide.Text), port))
}

func betweenResources(before, after isolation.Resources) result.Direction {
	return overall([]int{
		before.MilliCPUs - after.MilliCPUs, before.MemoryMiB - after.MemoryMiB, before.Processes - after.Processes,
	}, result.DirectionOf)
}

func (p *pair) targets() {
	before, after := p.before.Source.Targets, p.after.Source.Targets
	for _, target := range tree.Missing(before, after) {
		p.entry(looser, "targets", target, true).Detail = "Machines that get the policy this way get no more builds."
	}
	for _, target := range tree.Missing(after, before) {
		p.entry(unclassified, "targets", target, false).Detail = "The policy reaches other machines, and replaces what they had."
	}
}

// bans compares what the bans name. The settings do not show all of it: the guard and the proxy enforce a ban too.
func (p *pair) bans() {
	compare := func(key string, covers catalog.Covering, of func(resolve.Ban) []*tree.Node) {
		entries := func(bans []resolve.Ban) *tree.Node { return tree.NewList(tree.Origin{}, lists.FlatMap(bans, of)...) }
		p.list(listChange{key: "ban." + key, before: entries(p.before.Bans), after: entries(p.after.Bans), gain: stricter, covers: covers})
	}
	command := func(n *tree.Node) *permission.Rule { return permission.ParseRule("Bash("+n.Text+")", permission.Deny) }
	compare("commands", func(wide, narrow *tree.Node) bool { return command(wide).Covers(command(narrow)) },
		func(b resolve.Ban) []*tree.Node { return b.Entries("commands") })
	compare("hosts", catalog.CoversHost, resolve.Ban.Hosts)
	for _, was := range p.before.Bans {
		for _, now := range p.after.Bans {
			if was.Name == now.Name && was.Body.Owner == now.Body.Owner && was.Reason() != now.Reason() {
				p.replaced(same, "ban."+now.Name+".reason", was.Body.Get("reason"), now.Body.Get("reason")).Neutral = true
			}
		}
	}
}

// protect compares the parts of protect that the settings do not show: variables, and paths that a target enforces itself.
func (p *pair) protect() {
	before, after := p.before.Protect, p.after.Protect
	p.list(listChange{key: "protect.env", before: before.Get("env"), after: after.Get("env"), gain: stricter})
	onHostFiles := func(t resolve.Target) bool { return t.Isolates && !t.Image }
	if !p.before.HasTarget(onHostFiles) || !p.after.HasTarget(onHostFiles) {
		return
	}
	paths := func(protect *tree.Node, read bool) *tree.Node {
		list := tree.NewList(tree.Origin{})
		for _, path := range resolve.ProtectedPaths(protect) {
			if path.Read || !read {
				list.Items = append(list.Items, tree.NewString(path.SandboxPath(), resolve.Protecting(path.Entry)))
			}
		}
		return list
	}
	p.list(listChange{
		key: "protect.read", before: paths(before, true), after: paths(after, true), gain: stricter, covers: catalog.CoversPath,
	})
	p.list(listChange{
		key: "protect.write", before: paths(before, false), after: paths(after, false), gain: stricter, covers: catalog.CoversPath,
	})
}
