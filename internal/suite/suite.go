// Package suite holds the results of test blocks as data, and prints them for CI.
package suite

// Suite is the cases that ran on one profile.
type Suite struct {
	Profile string
	File    string
	Line    int
	// Settings are the profile's JSON documents, by scope.
	Settings map[string][]byte
	Servers  []byte // those of its managed-mcp.json, as a JSON object; nil if it has none
	Cases    []Case
}

// Case is one call of a test, in one mode.
type Case struct {
	Test, Call, Mode string
	With             []string // the snippets that it sees
	Expected         string
	Verdict, Reason  string // the evaluator's
	Client           string // the real client's verdict, if one was asked

	File                    string
	Line, Column, EndColumn int
}

// Passed reports whether every verdict is the expected one.
func (c Case) Passed() bool {
	return c.Verdict == c.Expected && (c.Client == "" || c.Client == c.Expected)
}
