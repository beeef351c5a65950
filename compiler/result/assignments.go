package result

// Assignments are the rules that give each host a profile and a ring. The manifest records them.
type Assignments struct {
	// Rules and Rings are in order, and the first match wins.
	Rules []AssignRule `json:"rules"`
	Rings []Ring       `json:"rings,omitempty"`
	// Columns has the titles that the policy gives to the inventory's columns.
	Columns map[string]string `json:"columns,omitempty"`
	// Systems has the systems that each assigned profile is built for.
	Systems map[string][]string `json:"systems"`
	// Contained are the profiles that run only inside a container or another boundary that the build makes. No rule gives them.
	Contained []string `json:"contained,omitempty"`
}

// Selector picks the hosts that have any of the groups, users or names, or every host if it lists none. Systems narrows it.
type Selector struct {
	Groups  []string `json:"groups,omitempty"`
	Users   []string `json:"users,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
	Systems []string `json:"systems,omitempty"`
}

// TakesAll reports whether it lists no group, user or host.
func (s Selector) TakesAll() bool { return len(s.Groups)+len(s.Users)+len(s.Hosts) == 0 }

// AssignRule is an assign block.
type AssignRule struct {
	Profile string `json:"profile"`
	Selector
}

// Ring is a ring block. It takes the hosts that its selector lists, and Percent of the others on its systems.
type Ring struct {
	Name string `json:"name"`
	Selector
	Percent float64 `json:"percent,omitempty"`
}

// LastRing holds the hosts that no ring takes.
const LastRing = "rest"

// RingNames returns the rings in order, and LastRing.
func (a Assignments) RingNames() (names []string) {
	for _, ring := range a.Rings {
		names = append(names, ring.Name)
	}
	return append(names, LastRing)
}

// Assignment says which profile a host or a person gets, and by which rule.
type Assignment struct {
	Host string `json:"host,omitempty"`
	User string `json:"user,omitempty"`
	// Profile is empty if none is assigned.
	Profile string `json:"profile"`
	Ring    string `json:"ring,omitempty"`
	System  string `json:"system,omitempty"`
	// Reason continues a sentence, as in `it is in the group "contractors"`. The place is the rule's.
	Reason string `json:"reason"`
	Place
}

// MoveKey is the Key of each Change that reports a Move. Its Summary is a whole sentence.
const MoveKey = "assignments.move"

// Move is the hosts and groups that change from one profile to another. From or To is empty for no profile.
type Move struct {
	From      string    `json:"from"`
	To        string    `json:"to"`
	Direction Direction `json:"direction"`
	// Groups are those whose members the new rules move, or move if they are in a second group too.
	Groups []string `json:"groups"`
	// Hosts counts those that are in both inventories. It is 0 without one.
	Hosts int `json:"hosts"`
}

// Audience is who gets a profile.
type Audience struct {
	// Groups are those that its rules name, and Who describes all that they select.
	Groups []string `json:"groups"`
	Who    string   `json:"assigned_to"`
	// Hosts and People are counted in the inventory. They are absent without one.
	Hosts  *int `json:"hosts,omitempty"`
	People *int `json:"people,omitempty"`
}
