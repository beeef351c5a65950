package result

// State is where a host stands.
type State string

// The states.
const (
	Current      State = "current"      // it runs this build
	Stale        State = "stale"        // it runs an earlier one
	Altered      State = "altered"      // it differs from its own stamp
	Unrecognised State = "unrecognised" // it reports a policy that no given build has
	Unmanaged    State = "unmanaged"    // it reports no policy
	Silent       State = "silent"       // it is expected, and has reported nothing
)

// States lists the states, the most urgent first.
var States = []State{Altered, Unmanaged, Unrecognised, Stale, Silent, Current}

// Host is one machine, as its latest report shows it.
type Host struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	State   State  `json:"state"`
	// Seen is the time of that report, in RFC 3339 and UTC, or empty.
	Seen     string `json:"seen"`
	System   string `json:"system"`
	Revision string `json:"revision"`
	// By is "verify" or "telemetry", and File and Line are where the report was read.
	By     string `json:"by"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Detail string `json:"detail"`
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
	// Hosts are sorted by name.
	Hosts   []Host        `json:"hosts"`
	Counts  map[State]int `json:"counts"`
	Skipped []Skipped     `json:"skipped"`
}

// AllCurrent reports whether there are hosts, and every one runs the build.
func (r Status) AllCurrent() bool { return len(r.Hosts) > 0 && r.Counts[Current] == len(r.Hosts) }
