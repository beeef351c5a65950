package result

import (
	"fmt"
	"strings"
)

// Replayed says how much of a recording of calls was judged.
type Replayed struct {
	// Calls counts the unjudged ones too: those that could not be read, or whose verdict is unknown.
	Calls    int `json:"calls"`
	Unjudged int `json:"unjudged"`
	// Users counts the people that the records tell apart.
	Users       int        `json:"users"`
	WhyUnjudged []Unjudged `json:"why_unjudged,omitempty"`
	// PassedOver are the files of which nothing was read. Their calls, if they have any, are in no count.
	PassedOver []PassedOver `json:"passed_over,omitempty"`
	// Notes say what is not counted.
	Notes []string `json:"notes"`
}

// PassedOver names the files that were not read for one reason.
type PassedOver struct {
	Reason string   `json:"reason"`
	Files  []string `json:"files"`
}

// String names the first ten files, and gives the reason.
func (p PassedOver) String() string {
	const most = 10
	if len(p.Files) > most {
		return fmt.Sprintf("%s and %d more: %s", strings.Join(p.Files[:most], ", "), len(p.Files)-most, p.Reason)
	}
	return strings.Join(p.Files, ", ") + ": " + p.Reason
}

// Unjudged counts the calls that were not judged for one reason.
type Unjudged struct {
	// Reason has double quotes around whatever it takes from a record.
	Reason string `json:"reason"`
	Calls  int    `json:"calls"`
	// First is the FILE:LINE of the first, if it could not be read.
	First string `json:"first,omitempty"`
}

// Simulation is what a policy does with recorded calls. `simulate --format json` prints it.
type Simulation struct {
	Replayed
	// Verdicts counts the judged calls by deny, ask, classifier and allow.
	Verdicts map[string]int `json:"verdicts"`
	// Breaks counts the calls that are not denied, and that the sandbox makes fail. Breaking has each under its first cause.
	Breaks   int        `json:"breaks"`
	Breaking []Breaking `json:"breaking"`
	// Rules are all those of the profiles that judged a call, and the guard's that decided one, the most used first.
	// A compound command that runs counts for each rule that approves a part.
	Rules []RuleUse `json:"rules"`
	// Denials are the denied calls, by what denied them.
	Denials []RuleUse `json:"denials"`
	// Prompting are the kinds of call that prompt most.
	Prompting []Prompting `json:"prompting"`
	// Diagnostics are the errors that kept the policy from being judged.
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// RuleUse counts the calls that one rule decided.
type RuleUse struct {
	Rule string `json:"rule"`
	// List is deny, ask, allow or guard. It is setting if no rule decided, and Rule then says what did.
	List string `json:"list"`
	Place
	Calls    int      `json:"calls"`
	Users    int      `json:"users"`
	Examples []string `json:"examples,omitempty"`
}

// Breaking counts the calls that fail in the sandbox for one cause.
type Breaking struct {
	Cause    string   `json:"cause"`
	Calls    int      `json:"calls"`
	Users    int      `json:"users"`
	Examples []string `json:"examples,omitempty"`
}

// Prompting counts the prompts for one kind of call, such as "Bash(go test)" or "Edit".
type Prompting struct {
	Kind  string `json:"kind"`
	Calls int    `json:"calls"`
	Users int    `json:"users"`
}

// Impact is what a change does to recorded calls. `diff --calls` adds it to the comparison.
type Impact struct {
	Replayed
	// Changed counts the calls whose verdict changes, or that start or stop breaking.
	Changed int `json:"changed"`
	// Flips are ordered by their calls, the most first.
	Flips []Flip `json:"flips"`
}

// Flip is the calls of one profile whose verdict changes in one way, by one rule.
type Flip struct {
	Profile string `json:"profile"`
	// Before and After are verdicts, or "breaks". A change in what breaks has a flip of its own, whose List is sandbox.
	Before string `json:"before"`
	After  string `json:"after"`
	// Rule and List are as in a [RuleUse]. The rule is the one that came or went, and Cause says where it is.
	Rule string `json:"rule"`
	List string `json:"list"`
	Cause
	Calls int `json:"calls"`
	Users int `json:"users"`
	// Examples are a few of the calls, cut to a line, with credentials masked and home directories as ~.
	Examples []string `json:"examples"`
	// Outlines are a few of the calls with only their tools, programs and subcommands, for a pull request.
	Outlines []string `json:"outlines"`
	// People are those who made the calls, if they were asked for.
	People []string `json:"people,omitempty"`
}

// Advice is the allow rules that would save the most prompts. `suggest --format json` prints it.
type Advice struct {
	Replayed
	// Prompts counts the calls that prompt under the policy as it is.
	Prompts     int          `json:"prompts"`
	Suggestions []Suggestion `json:"suggestions"`
	// Unsaved are the kinds of call that would still prompt most. They get no rule.
	Unsaved []Prompting `json:"unsaved"`
	// Breaks counts the calls that fail in the sandbox. Remedies would mend some, and the one that mends most is first.
	Breaks   int      `json:"breaks"`
	Remedies []Remedy `json:"remedies"`
	// Diagnostics are the errors that kept the policy from being judged.
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// Remedy is an approved fragment to include, or a host to allow.
type Remedy struct {
	Fragment string `json:"fragment,omitempty"`
	Host     string `json:"host,omitempty"`
	// Mends counts the calls that it mends by itself, and Causes says why those break.
	Mends    int      `json:"mends"`
	Users    int      `json:"users"`
	Causes   []string `json:"causes"`
	Profiles []string `json:"profiles"`
}

// Suggestion is one allow rule.
type Suggestion struct {
	Rule string `json:"rule"`
	// Saves counts the prompts that go when it is added to the rules before it. Users are those whose prompts it helps to save.
	Saves int `json:"saves"`
	Users int `json:"users"`
	// AlsoAllows says what it admits besides the recorded calls.
	AlsoAllows string `json:"also_allows"`
	// Profiles are those in which it saves prompts.
	Profiles []string `json:"profiles"`
}
