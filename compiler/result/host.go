package result

import "time"

// Verification is what was found on a host. `verify --format json` prints it.
type Verification struct {
	// Error says why there is no verdict, when the host has no stamp and no profile was given.
	Error string `json:"error,omitempty"`
	// Compliant is set if the exit status is 0.
	Compliant bool      `json:"compliant"`
	Time      time.Time `json:"time"`
	// Host is the machine's name.
	Host string `json:"host"`
	// Machine tells machines of one name apart. It is a digest of /etc/machine-id, and empty where there is none.
	Machine string `json:"machine,omitempty"`
	// Profile is the one that the host was compared with. It is empty if none was given and the host has no stamp.
	Profile string `json:"profile"`
	System  string `json:"system"`
	// SHA256 identifies the build: it is the manifest's digest of the policy.
	SHA256 string `json:"sha256"`
	// Source is the strongest place that holds the build's policy, or empty.
	Source string `json:"source"`
	// Managed is whether the machine has any policy at all.
	Managed bool `json:"managed"`
	// Stamp is the host's own, or nil if it has none that can be used.
	Stamp *Stamp `json:"stamp"`
	// MatchesStamp is whether the policy, files and programs are as that stamp says, whichever build the host was compared with.
	MatchesStamp bool              `json:"matches_stamp"`
	Clients      []InstalledClient `json:"clients"`
	Diagnostics  []Diagnostic      `json:"diagnostics"`
}

// Stamp names the build that a host was given.
type Stamp struct {
	// ID is the same wherever the same files were installed for the same profile and system, whatever the revision.
	ID       string          `json:"id"`
	Profile  string          `json:"profile"`
	System   string          `json:"system"`
	Revision string          `json:"revision"`
	Digests  []InstalledFile `json:"digests"`
	// Exceptions do not count in the ID, so a renewal changes only them.
	Exceptions []HeldException `json:"exceptions,omitempty"`
}

// HeldException is an exception that a profile's build relies on.
type HeldException struct {
	Name    string `json:"name"`
	Expires string `json:"expires"` // its last day, as YYYY-MM-DD
}

// End returns when the last day is over, in UTC. For a date that cannot be read it is the zero time.
func (e HeldException) End() time.Time {
	lastDay, err := time.Parse(time.DateOnly, e.Expires)
	if err != nil {
		return time.Time{}
	}
	return lastDay.AddDate(0, 0, 1)
}

// Ended reports whether the last day is over at that time.
func (e HeldException) Ended(at time.Time) bool { return !at.Before(e.End()) }

// InstalledFile is a file that a build installs.
type InstalledFile struct {
	Path       string `json:"path"` // slash-separated, below the root
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
	Arch       string `json:"arch,omitempty"` // set for a program, which has an entry for each processor
}

// IsProgram reports whether the file is the guard or ccfleet, and not part of the policy.
func (f InstalledFile) IsProgram() bool { return f.Arch != "" }

// InstalledClient is a copy of the client.
type InstalledClient struct {
	Path    string `json:"path"`
	Version string `json:"version"` // empty if it could not be told
}

// UserMerge is what merging a snippet did to a person's settings. `merge-user --format json` prints it.
type UserMerge struct {
	File string `json:"file"`
	// Changed is set if the file was changed, or in a dry run would be.
	Changed bool `json:"changed"`
	// Backup is where the old file was kept, or empty.
	Backup      string       `json:"backup"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Before and After are the file's contents.
	Before, After []byte `json:"-"`
}
