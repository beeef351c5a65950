package compiler

import (
	"io/fs"

	"github.com/ccfleet/ccfleet/compiler/internal/verify"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/text"
)

// VerifyOptions say which host is held to which build.
type VerifyOptions struct {
	// Build is an output directory. Only its manifest and the profile's own directory are read.
	Build   fs.FS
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
}

// Verification is what was found on a host. `verify --format json` prints it.
type Verification struct {
	System string `json:"system"`
	// SHA256 identifies the build: it is the manifest's digest of the policy.
	SHA256 string `json:"sha256"`
	// Source is the strongest place that holds the build's policy, or empty.
	Source      string            `json:"source"`
	Clients     []InstalledClient `json:"clients"`
	Diagnostics Diagnostics       `json:"diagnostics"`
}

// InstalledClient is a copy of the client.
type InstalledClient struct {
	Path    string `json:"path"`
	Version string `json:"version"` // empty if it could not be told
}

// Verify compares a host with a build, and runs no program. The error is for a build or a root that cannot be used.
func Verify(options VerifyOptions) (Verification, error) {
	found, err := verify.Run(verify.Options{
		Build: options.Build, Profile: options.Profile, Host: options.Host, Root: options.Root, System: client.System(options.System),
		Registry: (*text.File)(options.Registry), GuardSHA256: options.GuardSHA256,
		Clients: convert(options.Clients, func(c InstalledClient) verify.Client { return verify.Client(c) }),
	})
	clients := convert(found.Clients, func(c verify.Client) InstalledClient { return InstalledClient(c) })
	return Verification{string(found.System), found.SHA256, found.Source, clients, found.Diagnostics}, err
}
