package result

import "io/fs"

// Compilation is the files and findings of a build.
type Compilation struct {
	// Files are sorted by path. There are none if any finding is an error.
	Files       []File
	Diagnostics []Diagnostic
	// Assignments are for the manifest. They are nil if the policy has none, or only some profiles were compiled.
	Assignments *Assignments
}

// File is an output file.
type File struct {
	// Path is slash-separated, below the output directory.
	Path string
	Data []byte
	// Profile is the one that the file belongs to. It is empty if profiles share the file.
	Profile    string
	Executable bool
	// PolicyHash is what the client's telemetry reports of a system's managed settings, where that can be predicted.
	PolicyHash string
}

// Mode returns the file's permissions.
func (file File) Mode() fs.FileMode {
	if file.Executable {
		return 0o755
	}
	return 0o644
}

// ProfileTests are the cases that ran on one profile, each call once for every mode that it must hold in.
type ProfileTests struct {
	Profile string
	// System is "linux", "macos" or "windows" if the profile's systems differ, each of which then has its own.
	System string
	File   string
	Line   int
	// Settings are the profile's JSON documents, by scope.
	Settings map[string][]byte
	Servers  []byte // those of its managed-mcp.json, as a JSON object; nil if it has none
	Cases    []TestCase
}

// TestCase is one call of a test, in one mode.
type TestCase struct {
	Test, Call, Mode string
	With             []string // the snippets that it sees
	Expected         string
	Verdict, Reason  string // the evaluator's
	Breaks           bool   // the sandbox will make it fail; known only where Works is expected
	Client           string // the real client's verdict, if one was asked

	File                    string
	Line, Column, EndColumn int
}

// Passed reports whether every verdict is the expected one.
func (c TestCase) Passed() bool {
	if c.Client != "" && c.Client != c.Verdict {
		return false
	} else if c.Expected == Works {
		return c.Verdict != "deny" && c.Verdict != "unknown" && !c.Breaks
	}
	return c.Verdict == c.Expected
}

// Works is the expectation that a call is not denied and does not break.
const Works = "works"
