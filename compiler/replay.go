package compiler

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/replay"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Recording names recorded calls: the client's transcripts, OTLP/JSON log exports, or the output of `ccfleet calls`.
type Recording struct {
	// Paths are files and directories, plain or gzipped. "-" reads Stdin.
	Paths []string
	Stdin io.Reader
	// Profiles and Mode say whose calls they are and in which mode, and win over the records. Only Impact takes several profiles.
	Profiles []string
	Mode     string
	// People has Impact name those whom each change affects.
	People bool
	// Progress, if set, is called now and then while the files are read.
	Progress func(filesRead, files, calls int)
}

// Simulate says what the policy's managed settings do with recorded calls. A profile does not have to pass its checks.
func (p *Policy) Simulate(r Recording) (result.Simulation, error) {
	recording, faults, err := p.recording(r)
	if err != nil || len(faults) > 0 {
		return result.Simulation{Diagnostics: faults}, err
	}
	return replay.Simulate(p.fleet, recording)
}

// Impact says which recorded calls a newer policy decides differently.
func (p *Policy) Impact(after *Policy, r Recording) (result.Impact, error) {
	recording, err := r.staged()
	if err != nil {
		return result.Impact{}, err
	}
	return replay.Compare(p.fleet, after.fleet, recording)
}

// Suggest finds at most top allow rules that save the most prompts, and that the profiles could add without a new finding.
// It also names the approved fragments and the hosts that would mend calls that break in the sandbox.
func (p *Policy) Suggest(r Recording, top int) (result.Advice, error) {
	recording, faults, err := p.recording(r)
	if err != nil || len(faults) > 0 {
		return result.Advice{Diagnostics: faults}, err
	}
	return replay.Suggest(p.fleet, recording, top, refuses)
}

// refuses reports whether adding an entry to a profile's list brings a finding about that entry, or a new error or warning elsewhere.
func refuses(form *resolve.Profile, key, entry string) bool {
	origin := form.Source.Origin
	origin.File = "the suggestion"
	type fault struct {
		check, key string
		result.Place
	}
	gained := map[fault]int{}
	count := func(p *resolve.Profile, step int) {
		c := checkForm(p, findingsOnly)
		for _, d := range slices.Concat(c.findings, c.failures) {
			if d.Severity != diag.Note || d.File == origin.File {
				gained[fault{d.Check, d.Key, result.Place{File: d.File, Line: d.Line, Column: d.Column}}] += step
			}
		}
	}
	count(form, -1)
	count(form.Adding(tree.NewObject(origin).Set(key, tree.NewStrings(origin, entry))), 1)
	return slices.ContainsFunc(slices.Collect(maps.Values(gained)), func(n int) bool { return n > 0 })
}

// recording converts a Recording for package replay, and returns the errors that keep the profiles from being judged.
func (p *Policy) recording(r Recording) (replay.Recording, diag.List, error) {
	if len(r.Profiles) > 1 {
		return replay.Recording{}, nil, fmt.Errorf("the calls cannot be those of both %s", text.Series(r.Profiles[:2], "and"))
	}
	profiles, faults, err := selectProfiles(p.fleet, r.Profiles)
	for _, profile := range profiles {
		for _, form := range profile.Forms() {
			if !form.Resolved {
				faults = append(faults, form.Faults()...)
			}
		}
	}
	recording, invalid := r.staged()
	return recording, faults.Errors().Merged(), errors.Join(err, invalid)
}

func (r Recording) staged() (staged replay.Recording, err error) {
	staged.Source, staged.Profiles = usage.Source{Paths: r.Paths, Stdin: r.Stdin, Progress: r.Progress}, r.Profiles
	if staged.People = r.People; r.Mode != "" {
		staged.Mode, err = catalog.ParseMode(r.Mode)
	}
	return staged, err
}
