package compiler

import (
	"errors"
	"fmt"
	"io"
	"slices"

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
	// Progress, if set, is called now and then while the files are read.
	Progress func(filesRead, files, calls int)
}

// Simulate says what the policy's managed settings do with recorded calls. A profile does not have to pass its checks.
func (p *Policy) Simulate(r Recording) (Simulation, error) {
	recording, faults, err := p.recording(r)
	if err != nil || len(faults) > 0 {
		return Simulation{Diagnostics: faults}, err
	}
	s, err := replay.Simulate(p.fleet, recording)
	verdicts := map[string]int{}
	for verdict, calls := range s.Verdicts {
		verdicts[string(verdict)] = calls
	}
	return Simulation{
		Replayed: replayed(s.Summary), Verdicts: verdicts, Rules: convert(s.Rules, ruleUse), Denials: convert(s.Denials, ruleUse),
		Prompting: convert(s.Prompts, func(u replay.Use) Prompting { return Prompting{u.Rule, u.Calls, u.Users} }),
	}, err
}

// Impact says which recorded calls a newer policy decides differently.
func (p *Policy) Impact(after *Policy, r Recording) (Impact, error) {
	recording, err := r.staged()
	if err != nil {
		return Impact{}, err
	}
	i, err := replay.Compare(p.fleet, after.fleet, recording)
	return Impact{replayed(i.Summary), i.Changed, convert(i.Flips, func(f replay.Flip) Flip {
		return Flip{
			Profile: f.Profile, Before: string(f.Before), After: string(f.After), Rule: f.Rule, List: f.List,
			Cause: Cause{placeOf(f.At), f.Old}, Calls: f.Calls, Users: f.Users, Examples: f.Examples,
		}
	})}, err
}

// Suggest finds at most top allow rules that save the most prompts, and that the profiles could add without a new finding.
func (p *Policy) Suggest(r Recording, top int) (Advice, error) {
	recording, faults, err := p.recording(r)
	if err != nil || len(faults) > 0 {
		return Advice{Diagnostics: faults}, err
	}
	a, err := replay.Suggest(p.fleet, recording, top, refuses)
	return Advice{
		Replayed: replayed(a.Summary), Prompts: a.Prompts,
		Suggestions: convert(a.Suggestions, func(s replay.Suggestion) Suggestion { return Suggestion(s) }),
	}, err
}

// refuses tries a rule in the profile's own block, and looks for a finding that it brings.
func refuses(form *resolve.Profile, rule string) bool {
	const file = "the suggestion"
	findingsOf := func(p *resolve.Profile) diag.List {
		c := checkForm(p, findingsOnly)
		return slices.Concat(c.findings, c.failures)
	}
	origin := form.Source.Origin
	origin.File = file
	before := findingsOf(form)
	after := findingsOf(form.Adding(tree.NewObject(origin).Set(catalog.KeyAllow, tree.NewStrings(origin, rule))))
	return slices.ContainsFunc(after, func(d Diagnostic) bool {
		isNew := !slices.ContainsFunc(before, func(old Diagnostic) bool { return old.Summary == d.Summary && old.Line == d.Line })
		return d.File == file || isNew && d.Severity != diag.Note
	})
}

// recording also returns the errors that keep the profiles from being judged.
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
	return recording, diag.Errors(faults).Merged(), errors.Join(err, invalid)
}

func (r Recording) staged() (staged replay.Recording, err error) {
	staged.Source, staged.Profiles = usage.Source{Paths: r.Paths, Stdin: r.Stdin, Progress: r.Progress}, r.Profiles
	if r.Mode != "" {
		staged.Mode, err = catalog.ParseMode(r.Mode)
	}
	return staged, err
}

func replayed(s replay.Summary) Replayed {
	return Replayed{s.Calls, s.Unjudged.Calls(), s.Users, convert(s.Unjudged, func(l usage.Loss) Unjudged { return Unjudged(l) }), s.Notes}
}

func ruleUse(u replay.Use) RuleUse {
	return RuleUse{u.Rule, u.List, placeOf(u.At), u.Calls, u.Users, u.Examples}
}
