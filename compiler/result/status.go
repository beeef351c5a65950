package result

// State is where a host stands.
type State string

// The states.
const (
	Current      State = "current"      // it runs this build
	Stale        State = "stale"        // it runs an earlier one
	Overdue      State = "overdue"      // its latest report is too old, or has no date that can be trusted
	Expired      State = "expired"      // its build holds an exception that has ended
	Misassigned  State = "misassigned"  // it runs another profile than the rules give it
	Altered      State = "altered"      // it differs from its own stamp, or verify found another fault there
	Unrecognised State = "unrecognised" // it reports a policy that no given build has
	Unmanaged    State = "unmanaged"    // it reports no policy
	Silent       State = "silent"       // it is expected, and has reported nothing
)

// States lists the states, the most urgent first. A host that is in several shows the first.
var States = []State{Altered, Unmanaged, Unrecognised, Misassigned, Expired, Overdue, Stale, Silent, Current}

// Host is one machine, as its reports show it.
type Host struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	State   State  `json:"state"`
	// Seen is the time of the report that decides the state, in RFC 3339 and UTC, or empty.
	Seen     string `json:"seen"`
	System   string `json:"system"`
	Revision string `json:"revision"`
	// By is "verify" or "telemetry", and File and Line are where that report was read.
	By     string `json:"by"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Detail string `json:"detail"`
	// Assigned and Ring are what the build's assignments give it. Each is empty if they do not say.
	Assigned string `json:"assigned"`
	Ring     string `json:"ring"`
	// Client is the version that it last reported; of several copies, the oldest.
	Client string `json:"client"`
	// BelowMinimum is set if the build would not let that client start.
	BelowMinimum bool `json:"below_minimum"`
}

// Turn is a change of a host's state, profile or revision.
type Turn struct {
	// Since is when it came about, in RFC 3339 and UTC. It is later than Seen if only time has passed.
	Since string `json:"since"`
	Host
}

// Skipped counts the documents of one file that could not be used, and gives the place of the first.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Status is the state of a fleet. `status --format json` prints it.
type Status struct {
	// AsOf is the day that was asked about, as YYYY-MM-DD, or empty for now.
	AsOf string `json:"as_of,omitempty"`
	// Hosts are sorted by name.
	Hosts  []Host        `json:"hosts"`
	Counts map[State]int `json:"counts"`
	// Clients counts the hosts by the version of their client, where that is known.
	Clients      map[string]int `json:"clients"`
	BelowMinimum int            `json:"below_minimum"`
	// Rings are those that were judged, in order.
	Rings   []string  `json:"rings,omitempty"`
	Gate    *Gate     `json:"gate,omitempty"`
	History []Turn    `json:"history,omitempty"`
	Skipped []Skipped `json:"skipped"`
}

// Gate is the test for going on to the next ring. The shares are percentages.
type Gate struct {
	MinCurrent float64 `json:"min_current"`
	Current    float64 `json:"current"`
	Passed     bool    `json:"passed"`
}

// Passed reports whether the gate is passed. Without one, there must be hosts, all of them current, and nothing skipped.
func (r Status) Passed() bool {
	if r.Gate != nil {
		return r.Gate.Passed
	}
	return len(r.Hosts) > 0 && r.Counts[Current] == len(r.Hosts) && len(r.Skipped) == 0
}
