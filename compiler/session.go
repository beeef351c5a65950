package compiler

import (
	"io/fs"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// Session validates one policy again and again while it is edited. It parses only the files that have changed since its last call,
// and checks only the profiles that the changes reach. The zero value is ready, and serves one call at a time.
type Session struct {
	// Policy and Fleet are what the last call loaded. Only the profiles that are asked for by name are sure to be resolved.
	Policy *Policy
	Fleet  *resolve.Fleet

	loader   resolve.Reloader
	findings map[string]diag.List // by profile
}

// Validate gives the diagnostics of [Policy.Validate], for a policy that is loaded [WithFiles].
func (s *Session) Validate(sources []Source, today time.Time, dir string, files fs.FS) []result.Diagnostic {
	directory := resolve.Directory{FS: files, Path: dir}
	fleet, unchanged := s.loader.Load(sources, directory, emit.Targets(), today)
	p := &Policy{sources: sources, files: directory, today: today, fleet: fleet, plan: assign.Load(fleet, directory)}
	builds, _, findings, _ := p.buildEach(nil, func(profile *resolve.Profile) built { // only a name can be an error
		if earlier, checked := s.findings[profile.Name]; checked && unchanged(profile) {
			return built{profile: profile, findings: earlier}
		}
		return buildProfile(profile, p.release, findingsOnly)
	})
	s.Policy, s.Fleet, s.findings = p, p.fleet, make(map[string]diag.List, len(builds))
	for _, b := range builds {
		s.findings[b.profile.Name] = b.findings
	}
	return findings
}
