package compiler

import (
	"io/fs"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/verify"
	"github.com/ccfleet/ccfleet/internal/text"
)

// VerifyOptions say which host is held to which build.
type VerifyOptions struct {
	// Build is an output directory. Only its manifest and the profile's own directory are read.
	// If it is nil, the host is held to its own stamp.
	Build fs.FS
	// Profile is the one that the host should run. If it is empty, the host's stamp names it.
	Profile string
	// Host is the host's files from the root down. Symbolic links are followed inside it.
	Host fs.FS
	// Root is where Host is mounted, for the paths in findings.
	Root string
	// System is "linux", "macos" or "windows". If it is empty, the directories in Host decide.
	System string
	// Registry is the policy under HKLM: a file whose Path ends in .reg, or the Settings value itself.
	Registry *Source
	// Clients stand in for those that would be found in Host.
	Clients []InstalledClient
	// GuardSHA256, if set, is the digest that the guard must have.
	GuardSHA256 string
	// Isolated says that the whole host is a boundary, so that it may have a policy that relies on one.
	Isolated bool
}

// Verification is what was found on a host. `verify --format json` prints it.
type Verification struct {
	// Host is the name in the tree's etc/hostname, or empty.
	Host string `json:"host"`
	// Profile is the one that the host was held to. It is empty if none was given and the host has no stamp.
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
	// MatchesStamp is whether the policy, files and programs are as that stamp says, whichever build the host was held to.
	MatchesStamp bool              `json:"matches_stamp"`
	Clients      []InstalledClient `json:"clients"`
	Diagnostics  Diagnostics       `json:"diagnostics"`
}

// Stamp names the build that a host was given.
type Stamp struct {
	// ID is the same wherever the same files were installed for the same profile and system, whatever the revision.
	ID       string          `json:"id"`
	Profile  string          `json:"profile"`
	System   string          `json:"system"`
	Revision string          `json:"revision"`
	Digests  []InstalledFile `json:"digests"`
}

// InstalledFile is a file that a build installs.
type InstalledFile struct {
	Path       string `json:"path"` // slash-separated, below the root
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
	Arch       string `json:"arch,omitempty"` // set for a program, which has an entry for each processor
}

// InstalledClient is a copy of the client.
type InstalledClient struct {
	Path    string `json:"path"`
	Version string `json:"version"` // empty if it could not be told
}

// Verify compares a host with a build, and runs no program. The error is for a build or a root that cannot be used.
func Verify(options VerifyOptions) (Verification, error) {
	found, err := verify.Run(verify.Options{
		Build: options.Build, Profile: options.Profile, Host: options.Host, Root: options.Root, System: catalog.System(options.System),
		Registry: (*text.File)(options.Registry), GuardSHA256: options.GuardSHA256, Isolated: options.Isolated,
		Clients: convert(options.Clients, func(c InstalledClient) verify.Client { return verify.Client(c) }),
	})
	result := Verification{
		Host: found.Host, Profile: found.Profile, System: string(found.System), SHA256: found.SHA256, Source: found.Source,
		Managed: found.Managed, MatchesStamp: found.MatchesStamp, Diagnostics: found.Diagnostics,
		Clients: convert(found.Clients, func(c verify.Client) InstalledClient { return InstalledClient(c) }),
	}
	if s := found.Stamp; s != nil {
		digests := convert(s.Digests, func(file dist.Installed) InstalledFile { return InstalledFile(file) })
		result.Stamp = &Stamp{s.ID(), s.Profile, string(s.System), s.Revision, digests}
	}
	return result, err
}
