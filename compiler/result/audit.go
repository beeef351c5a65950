package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/text"
)

// Audit is one policy, profile by control. `report --format json` prints it.
type Audit struct {
	Organization string `json:"organization"`
	// AsOf is the day on which the exceptions were judged, as YYYY-MM-DD, or empty if none was given.
	AsOf string `json:"as_of"`
	// Attention is what someone should act on or knowingly accept, worst first.
	Attention []Concern `json:"attention"`
	// Calls are those that each profile's Can answers, in the same order.
	Calls []string `json:"calls"`
	// Profiles are the concrete profiles, by name. One row stands for all of a profile's variants if they agree.
	Profiles []AuditedProfile `json:"profiles"`
	// Inheritance holds the profiles that extend none.
	Inheritance []Branch `json:"inheritance"`
	// Exceptions are sorted by expiry.
	Exceptions []Exception `json:"exceptions"`
	// Bans has an entry for each ban and each set of gaps that it has in some profile.
	Bans []Ban `json:"bans"`
	// Unassigned counts the inventory's hosts that get no profile.
	Unassigned int `json:"unassigned_hosts"`
	// Diagnostics are the errors that keep the policy from building.
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// AuditedProfile is one row of an audit.
type AuditedProfile struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Extends     string `json:"extends"`
	Place
	Targets    []string `json:"targets"`
	Exceptions []string `json:"exceptions"`
	Controls   Controls `json:"controls"`
	Can        []Cell   `json:"can"`
	Services   Services `json:"services"`
	// Destinations are the places that its settings send data to.
	Destinations []Destination `json:"destinations"`
	// Summary has its controls in plain words, in the order of their topics.
	Summary []Statement `json:"summary"`
	// Audience is nil if the policy has no assignments.
	*Audience
}

// Statement is the state of a control in plain words. Either Label or Sentence may be empty.
type Statement struct {
	Control  string `json:"control"`
	Topic    string `json:"topic"`
	Label    string `json:"label"`
	Sentence string `json:"sentence"`
	// Systems names those that it is true of, as in "Linux and macOS". It is empty for all of the profile's.
	Systems string `json:"systems"`
	// Concern is the kind of attention that it needs, or empty.
	Concern string `json:"concern"`
	Detail  string `json:"detail"`
	Place
}

// Concern is one thing that needs attention.
type Concern struct {
	Kind string `json:"kind"`
	// Priority is "high" or "review".
	Priority string   `json:"priority"`
	Title    string   `json:"title"`
	Advice   string   `json:"advice"`
	Profiles []string `json:"profiles"`
	// Hosts counts those of the inventory that it applies to. It is absent without an inventory.
	Hosts   *int    `json:"hosts,omitempty"`
	Sources []Place `json:"sources"`
}

// Destination is one address that a profile sends data to. By is the key that names it, or what uses it.
type Destination struct {
	Address string `json:"address"`
	By      string `json:"by"`
	Place
}

// Controls are what an auditor asks about every profile.
type Controls struct {
	Bypass   Cell `json:"bypass"`
	AutoMode Cell `json:"auto_mode"`
	Sandbox  Cell `json:"sandbox"`
	Egress   Cell `json:"egress"`
	Secrets  Cell `json:"secrets"`
	Guard    Cell `json:"guard"`
	Locks    Cell `json:"locks"`
	// Seal says whether a person's or a repository's settings can run programs past the other controls.
	Seal Cell `json:"seal"`
}

var controlNames = []string{"Bypass", "Auto mode", "Sandbox", "Egress", "Secrets", "Guard", "Locks", "Seal"}

// Services are what a profile connects the client to, and what it has opened for that.
type Services struct {
	Servers   Cell `json:"mcp_servers"`
	Plugins   Cell `json:"plugins"`
	Provider  Cell `json:"provider"`
	Telemetry Cell `json:"telemetry"`
	// SideDoors are those that it has opened in its ancestors' floors, by approved fragments or by delegate.
	SideDoors Cell `json:"side_doors"`
	// SendsTo sums up the profile's Destinations.
	SendsTo Cell `json:"sends_to"`
}

// Columns names the cells.
func (Services) Columns() []string {
	return []string{"MCP servers", "Plugins", "Provider", "Telemetry", "Side doors", "Sends to"}
}

// Cells returns them in that order.
func (s Services) Cells() []Cell {
	return []Cell{s.Servers, s.Plugins, s.Provider, s.Telemetry, s.SideDoors, s.SendsTo}
}

// Level says how much a control holds back.
type Level string

// The levels.
const (
	Closed  Level = "closed"
	Partial Level = "partial" // it has a gap, or is asserted and not enforced
	Open    Level = "open"
)

// Cell is the state of one control, or the verdict on one call. Its place is the line that
// decides it, or the profile's own where nothing is written.
type Cell struct {
	Value  string `json:"value"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Place
}

// Branch is a profile and those that extend it.
type Branch struct {
	Name     string `json:"name"`
	Abstract bool   `json:"abstract"`
	Floor    bool   `json:"floor"`
	Place
	Children []Branch `json:"children"`
}

// Exception is an exception block, with the concrete profiles that it reaches.
type Exception struct {
	Name    string `json:"name"`
	Holder  string `json:"holder"`
	Owner   string `json:"owner"`
	Reason  string `json:"reason"`
	Expires string `json:"expires"`
	// DaysLeft is 0 on the last day and negative after it. It is absent if the audit has no day.
	DaysLeft *int     `json:"days_left,omitempty"`
	Effect   string   `json:"effect"`
	Profiles []string `json:"profiles"`
	Place
}

// Ban is a ban block, with concrete profiles in which it has the same gaps.
type Ban struct {
	Name    string   `json:"name"`
	Reason  string   `json:"reason"`
	Entries []string `json:"entries"` // its commands, hosts and servers
	// Gaps say where it cannot hold.
	Gaps     []string `json:"gaps"`
	Profiles []string `json:"profiles"`
	Place
}

// Assigned reports whether the policy says who gets each profile.
func (a Audit) Assigned() bool { return len(a.Profiles) > 0 && a.Profiles[0].Audience != nil }

// Columns names the cells of each profile.
func (a Audit) Columns() []string { return slices.Concat(controlNames, a.Calls) }

// Cells returns the controls and then the verdicts.
func (p AuditedProfile) Cells() []Cell {
	c := p.Controls
	return append([]Cell{c.Bypass, c.AutoMode, c.Sandbox, c.Egress, c.Secrets, c.Guard, c.Locks, c.Seal}, p.Can...)
}

// Expired reports whether the exception's last day has passed.
func (e Exception) Expired() bool { return e.DaysLeft != nil && *e.DaysLeft < 0 }

// Status says how long the exception has left.
func (e Exception) Status() string {
	switch {
	case e.DaysLeft == nil:
		return "open"
	case e.Expired():
		return "expired " + text.Count(-*e.DaysLeft, "day") + " ago"
	case *e.DaysLeft == 0:
		return "last day"
	}
	return text.Count(*e.DaysLeft, "day") + " left"
}

// Role says whether a profile is abstract and whether it has a floor.
func (b Branch) Role() string {
	var roles []string
	if b.Abstract {
		roles = append(roles, "abstract")
	}
	if b.Floor {
		roles = append(roles, "with a floor")
	}
	return strings.Join(roles, ", ")
}

// Scope says what the audit covers.
func (a Audit) Scope() string {
	scope := fmt.Sprintf("%s and %s", text.Count(len(a.Profiles), "profile"), text.Count(len(a.Exceptions), "exception"))
	if a.AsOf != "" {
		scope += " as of " + a.AsOf
	}
	return scope + ". This is the policy as written, and says nothing of what machines run."
}
