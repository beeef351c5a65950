package audit

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed states.tsv
var statesTable string

// wording is a row of states.tsv.
type wording struct {
	result.Statement
	level result.Level
	value *regexp.Regexp
}

// wordings holds the rows of each control.
var wordings = sync.OnceValue(func() map[string][]wording {
	all := map[string][]wording{}
	for _, c := range tsv.BelowHeader(statesTable) {
		words := result.Statement{Control: c[0], Topic: c[3], Label: c[4], Sentence: c[5], Concern: c[6]}
		all[c[0]] = append(all[c[0]], wording{words, result.Level(c[1]), regexp.MustCompile("(?s)^(?:" + c[2] + ")$")})
	}
	return all
})

// say puts a control's cell into plain words. A state that the table lacks is given as it is, and nothing is claimed of it.
func say(control string, cell result.Cell) result.Statement {
	said := result.Statement{Control: control, Topic: "Other controls", Label: cell.Value}
	for _, w := range wordings()[control] {
		if w.level != "" && w.level != cell.Level {
			continue
		}
		if match := w.value.FindStringSubmatchIndex(cell.Value); match != nil {
			fill := func(words string) string { return string(w.value.ExpandString(nil, words, cell.Value, match)) }
			said = w.Statement
			said.Label, said.Sentence = fill(w.Label), fill(w.Sentence)
			break
		}
	}
	said.Detail, said.Place = cell.Detail, cell.Place
	return said
}

// statements describes the subject on its one system.
func (s subject) statements() []result.Statement {
	sandbox, isolated := s.view.Sandbox(), s.boundary.Enforced()
	confined, egress, provider := s.sandbox(), s.egress(), s.provider()
	hosts := s.boundary.Egress.Strings()
	switch {
	case isolated:
		confined.Level, confined.Value = result.Closed, "whole client"
	case !strings.HasPrefix(egress.Value, "shell"):
		hosts = nil
	case sandbox.Connection("unlisted.invalid:443", catalog.Default) == client.MayConnect:
		egress.Value, hosts = egress.Value+", and more", nil
	default:
		hosts = sandbox.Reach().Hosts
	}
	admitted := s.view.Managed().Get(catalog.KeyProviders).Entries()
	if !isolated && len(admitted) > max(1, len(s.view.NamedProviders(nil))) {
		provider.Value += ", or another"
	}
	all := []result.Statement{
		say("Mode", s.mode()), say("Bypass", s.bypass()), say("Auto mode", s.autoMode()), say("Allow rules", s.allowed()),
	}
	if sandbox.Approves() {
		all = append(all, say("Sandbox approves", s.cell("", "", sandbox.Approval())))
	}
	all = append(all, say("Sandbox", confined), say("Guard", s.guard()), say("Secrets", s.secrets()), say("Egress", egress))
	if patterns := lists.Filter(hosts, func(host string) bool { return strings.Contains(host, "*") }); patterns != nil {
		all = append(all, say("Host patterns", result.Cell{Value: text.Some(patterns), Place: egress.Place}))
	}
	all = append(all, say("MCP servers", s.servers()), say("Plugins", s.plugins()), say("Provider", provider),
		say("Telemetry", s.telemetry()), say("Locks", s.locks()), say("Seal", s.seal()), say("Side doors", s.sideDoors()))
	if sandbox.On() && !isolated {
		all = append(all, lists.Map(s.gaps(), func(gap client.Gap) result.Statement {
			return say("Sandbox gap", s.cell("", gap.Label, gap.Value))
		})...)
		if escapes := s.escapes(); escapes != nil {
			all = append(all, say("Sandbox escape", s.cell("", secret.Mask(text.Some(escapes)), sandbox.Excluded().Find(escapes[0]))))
		}
	}
	return all
}

// mode gives the mode that a session starts in, and whether a model approves in it or could.
func (s subject) mode() result.Cell {
	_, written := s.view.DefaultMode()
	value := string(s.view.StartingMode(""))
	if s.view.Classifies("") {
		value += ", classified"
	} else if s.view.Permits(catalog.Auto) {
		value += ", auto available"
	}
	return s.cell("", value, written)
}

// allowed gives the allow rules. A Bash rule and its PowerShell twin are shown as one.
func (s subject) allowed() result.Cell {
	allow := s.view.Written(catalog.KeyAllow)
	var twinned, alone []string
	for _, rule := range allow.Strings() {
		tool, command, _ := strings.Cut(rule, "(")
		if tool == "Bash" && allow.Find("PowerShell("+command) != nil {
			twinned = append(twinned, secret.Mask(rule))
		} else if tool != "PowerShell" || allow.Find("Bash("+command) == nil {
			alone = append(alone, secret.Mask(rule))
		}
	}
	some := text.Some(alone)
	if twinned != nil {
		some = strings.TrimSuffix(text.Some(twinned)+" (also for PowerShell); "+some, "; ")
	}
	return s.cell("", some, allow, listed("For Bash and PowerShell", twinned), listed("Rules", alone))
}

// summary describes a profile on each of its systems, and says once what is true of several.
func summary(subjects []subject) []result.Statement {
	var all []result.Statement
	for _, s := range subjects {
		for _, statement := range s.statements() {
			statement.Systems = s.view.System().Name()
			all = append(all, statement)
		}
	}
	systems := func(alike []result.Statement) string {
		return text.Series(lists.Unique(lists.Map(alike, func(s result.Statement) string { return s.Systems })), "and")
	}
	everywhere := systems(all)
	words := func(s result.Statement) [3]string { return [3]string{s.Control, s.Label, s.Sentence} }
	return lists.Map(lists.Group(all, words), func(alike []result.Statement) result.Statement {
		merged := alike[0]
		if details := lists.Group(alike, func(s result.Statement) string { return s.Detail }); len(details) > 1 {
			merged.Detail = strings.Join(lists.Map(details, func(d []result.Statement) string {
				return "On " + systems(d) + ": " + d[0].Detail
			}), " ")
		}
		if merged.Systems = systems(alike); merged.Systems == everywhere {
			merged.Systems = ""
		}
		return merged
	})
}

func systemsOf(p *resolve.Profile) string {
	return text.Series(lists.Map(p.TargetSystems(), catalog.System.Name), "and")
}
