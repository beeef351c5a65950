package compiler

import "github.com/ccfleet/ccfleet/compiler/internal/verify"

// VerifyOptions name a Profile in a Build, which is an output directory, and the Host to compare with it:
// its files from the root down, with Root as findings should show it. System, Registry, Clients and
// GuardSHA256 may be left out; they are the flags of `ccfleet verify`.
type VerifyOptions = verify.Options

// Verification is what Verify found, with the fields that `ccfleet verify --format json` prints.
type Verification = verify.Result

// InstalledClient is the Path and Version of a copy of the client.
type InstalledClient = verify.Client

// Verify compares a host with a build, and runs no program. The error is for a build or a root that cannot be used.
func Verify(options VerifyOptions) (Verification, error) { return verify.Run(options) }
