package emit

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	gatewayRefuses  = diag.Define("gateway-refuses", diag.Error)
	gatewayLocksOut = diag.Define("gateway-locks-out", diag.Warning)
)

const gatewayComment = generated + `
Append it to the gateway's configuration, which must have no other managed: block.
Add no "match: {}": the gateway would merge it into every document, and replace their sandbox and autoMode.`

// gateway returns the managed: block of the client's gateway, with a whole document for each rule.
func gateway(plan *assign.Plan, findings *diag.List) []byte {
	block := plan.Block.Gateway
	domains, system := block.Get("email_domains"), block.Get("system")
	if system != nil && !slices.Contains(catalog.Systems, catalog.System(system.Text)) {
		findings.Add(gatewayRefuses, system.Pos, "there is no system %s", system).Detail("Write linux, macos or windows.")
		return nil
	}
	for _, domain := range domains.Entries() {
		if !emailDomain.MatchString(domain.Text) {
			findings.Add(gatewayRefuses, domain.Pos, "%s is not a domain", domain).
				Detail(`Write what follows the "@", as in "example.com". The gateway takes no wildcard, so list each subdomain.`)
		}
	}
	out, policies := []byte("managed:\n  policy_mode: first_match\n"), 0
	// With this the gateway adds a variable to every document, so it is written only on request.
	if block.Get("require_loaded_settings").IsTrue() {
		out = append(out, "  require_loaded_settings: true\n"...)
	}
	out = append(out, "  policies:\n"...)
	for _, rule := range plan.Block.Rules {
		profile := plan.Fleet.Profile(rule.Label.Text)
		if assign.NeedsBoundary(profile) { // it goes to named machines, and must never be served to a person
			continue
		}
		matches := gatewayMatches(rule, domains, findings)
		document := servedSettings(profile, system, rule.Label.Pos, findings)
		for i := 0; document != nil && i < len(matches); i, policies = i+1, policies+1 {
			body := bytes.ReplaceAll(bytes.TrimSpace(jsonAsYAML(document.JSON())), []byte("\n"), []byte("\n        "))
			out = fmt.Appendf(out, "    # %s\n    - match: %s\n      code:\n        %s\n", profile.Name, matches[i], body)
		}
	}
	unresolved := func(p *resolve.Profile) bool { return !p.Resolved }
	if policies == 0 && !findings.Has(diag.Error) && !slices.ContainsFunc(plan.Fleet.Profiles, unresolved) {
		findings.Add(gatewayRefuses, block.Pos, "no rule gives the gateway anything to serve").
			Detail("Add a rule by groups, or remove this block.")
	}
	return yamlFile(gatewayComment, out)
}

var emailDomain = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)*$`)

// gatewayMatches spells a rule's conditions. One for everyone else becomes a match for each domain.
func gatewayMatches(rule syntax.Selection, domains *tree.Node, findings *diag.List) (matches []string) {
	for _, name := range []string{"users", "hosts", "systems"} {
		if list := rule.Body.Get(name); len(list.Entries()) > 0 {
			findings.Add(gatewayRefuses, list.Pos, "the gateway cannot select by %s", name).
				Detail("It would serve these people a later rule's profile, which hides their machine's own. Put them in a group.")
			return nil
		}
	}
	if groups := rule.Body.Get("groups"); len(groups.Entries()) > 0 {
		for _, group := range groups.Items {
			if strings.Contains(group.Text, "*") {
				findings.Add(gatewayRefuses, group.Pos, "the gateway takes no wildcard in a group").Detail("List each group.")
			}
		}
		refuseExpansion(groups, findings)
		return []string{fmt.Sprintf("{groups: %s}", jsonAsYAML([]byte(groups.String())))}
	}
	if len(domains.Entries()) == 0 {
		findings.Add(gatewayRefuses, rule.Label.Pos, "the gateway cannot select everyone else without email_domains").
			Detail(`List your people's domains in the gateway block, as in email_domains = ["example.com"].`)
	}
	for _, domain := range domains.Strings() {
		matches = append(matches, fmt.Sprintf("{email_domain: %s}", yamlString(domain)))
	}
	return matches
}

// servedSettings returns the profile's one managed document, or the chosen system's if they differ. It returns nil after a fault.
func servedSettings(p *resolve.Profile, chosen *tree.Node, at tree.Pos, findings *diag.List) (served *tree.Node) {
	documents, differ := map[catalog.System]*tree.Node{}, false
	for _, system := range p.TargetSystems() {
		document := p.On(system).Managed
		if !p.On(system).Resolved {
			return nil
		} else if system == catalog.Windows {
			document = catalog.WithWindowsGuard(document)
		}
		differ = differ || served != nil && !tree.Equal(served, document)
		documents[system], served = document, document
	}
	if differ {
		served = documents[catalog.System(chosen.Str())]
	}
	if served == nil {
		findings.Add(gatewayRefuses, at, "the settings of %q differ by system, and the gateway cannot see a person's system", p.Name).
			Detail("Choose one with system in the gateway block. People on another need a group and a profile of their own.")
	}
	if allowed := served.Get(catalog.KeyProviders); allowed != nil && allowed.Find(catalog.GatewaySignIn) == nil {
		findings.Add(gatewayLocksOut, at, "a client that the gateway serves with %q will refuse to start", p.Name).
			Detail(`Its allowedProviders lacks "gateway". Give it forceLoginMethod = "gateway" and forceLoginGatewayUrl, as the starters' `+
				`fragment "gateway-sign-in" does. Under seal the list follows.`).See(allowed.Pos, "the list")
	}
	refuseExpansion(served, findings)
	return served
}

// expansion matches what the gateway fills from its own environment or files.
var expansion = regexp.MustCompile(`\$\{\w+\}|^\$\{file:.*\}$`)

func refuseExpansion(document *tree.Node, findings *diag.List) {
	document.Walk(func(value *tree.Node) {
		if found := expansion.FindString(value.Str()); found != "" {
			findings.Add(gatewayRefuses, value.Pos, "the gateway would fill %.80s from its own machine, and serve that to everyone", found).
				Detail("It has no escape. In a shell command, write the variable without braces.")
		}
	})
}
