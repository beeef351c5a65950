// Package compiler turns HCL profiles into the files that a fleet needs to run Claude Code under policy,
// and says what that policy does. It writes no files and reads neither clock nor network.
//
// [Load] reads a policy once, and the [Policy] then answers any number of questions. [Compile], [Test], [Explain],
// [Report] and [Diff] load one for a single question. [Lint], [Fix], [Import], [ExplainSettings], [MergeUser] and
// [Verify] work on the client's own files.
package compiler

import (
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Source is an input file.
type Source struct {
	// Path is the name that findings show.
	Path string
	// Data is the file as it was saved, in UTF-8 or, with a byte-order mark, UTF-16.
	Data []byte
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

// Options adjust a compilation.
type Options struct {
	// Today decides which exceptions have expired, and never changes the output. With the zero time none has.
	Today time.Time
	// Profiles limits checks and output to those concrete profiles. Empty means all.
	Profiles []string
	// ReadFiles reads the source of a file block: the file at a path, or every file below it, each under its whole path.
	// The path is the block's source joined to the directory of its Source, and may lead anywhere: the function must refuse
	// one outside the policy. It is called only while a policy loads. Without it a file block is an error.
	ReadFiles func(path string) ([]Source, error)
}

// Result is the outcome of a compilation.
type Result struct {
	// Files are sorted by path. There are none if any finding is an error.
	Files       []File
	Diagnostics []Diagnostic
}

// Compile loads a policy and calls [Policy.Compile].
func Compile(sources []Source, options Options) (Result, error) {
	return options.Load(sources).Compile(options.Profiles...)
}

// Compile checks the named concrete profiles, or all of them, and renders them. Faults in the policy are
// diagnostics; the error is for a name that no concrete profile has.
func (p *Policy) Compile(profiles ...string) (Result, error) {
	builds, findings, err := p.build(profiles, withFiles)
	if err != nil {
		return Result{}, err
	}
	if findings.Has(diag.Error) {
		return Result{Diagnostics: findings}, nil
	}
	files := p.programFiles()
	for _, built := range builds {
		for _, file := range built.files {
			files = append(files, File(file))
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return Result{slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), findings}, nil
}

// Validate gives the diagnostics of [Policy.Compile], and the names of the concrete profiles that it checked. It is faster.
func (p *Policy) Validate(profiles ...string) (checked []string, diagnostics []Diagnostic, err error) {
	builds, findings, err := p.build(profiles, findingsOnly)
	for _, built := range builds {
		if !built.profile.Abstract() {
			checked = append(checked, built.profile.Name)
		}
	}
	return checked, findings, err
}

// Format returns a source in canonical layout, or unchanged with the reason why it does not parse.
func Format(source Source) ([]byte, []Diagnostic) { return syntax.Format(text.File(source)) }

// convert returns f of each item. A nil slice stays nil and an empty one empty, since JSON tells them apart.
func convert[From, To any](items []From, f func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}
