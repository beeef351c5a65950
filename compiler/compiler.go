// Package compiler turns HCL profiles into the files that a fleet needs to run Claude Code under policy,
// and says what that policy does. It writes no files and reads neither clock nor network.
//
// [Load] reads a policy once, and the [Policy] then answers any number of questions. [Lint], [Fix], [Import] and
// [ExplainSettings] work on the client's own files. The answers are the types of package [result].
package compiler

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Source is an input file, with two fields. Path is the name that findings show.
// Data is the file as it was saved, in UTF-8 or, with a byte-order mark, UTF-16.
type Source = text.File

// Policy is a loaded policy. It never changes, and is safe for concurrent use.
type Policy struct {
	sources []Source
	files   resolve.Directory
	today   time.Time
	fleet   *resolve.Fleet
	plan    *assign.Plan // nil without assignments
	release dist.Release
}

// Option adjusts how a policy is loaded.
type Option func(*Policy)

// WithFiles lets file blocks and the inventory be read from the policy's directory. Without it, each is an error. dir is the
// directory's path as the sources' paths start, such as "profiles". files should follow no link out of it, as [os.Root.FS] does not.
func WithFiles(dir string, files fs.FS) Option {
	return func(p *Policy) { p.files = resolve.Directory{FS: files, Path: dir} }
}

// Load parses the sources as one policy, and resolves its profiles. It cannot fail: the methods report the policy's faults.
// today decides which exceptions have expired, and never changes the output. With the zero time none has.
func Load(sources []Source, today time.Time, options ...Option) *Policy {
	p := &Policy{sources: sources, today: today}
	for _, option := range options {
		option(p)
	}
	p.fleet = resolve.Load(sources, p.files, emit.Targets(), today)
	p.plan = assign.Load(p.fleet, p.files)
	return p
}

// Profiles returns the names of the concrete profiles, sorted. A profile with variants has NAME.FRAGMENT for each.
func (p *Policy) Profiles() (names []string) {
	for _, profile := range p.fleet.Profiles {
		if !profile.Abstract() {
			names = append(names, profile.Name)
		}
	}
	return names
}

// Digest returns a SHA-256 of the sources and of the files that they name. It does not depend on where the policy's
// directory is, or on the encoding and line ends of the HCL.
func (p *Policy) Digest() string {
	var lines []string
	add := func(name string, data []byte) {
		lines = append(lines, dist.Digest(data)+" "+strings.TrimPrefix(name, strings.TrimSuffix(p.files.Path, "/")+"/"))
	}
	for _, source := range p.sources {
		add(source.Path, text.Decode(source.Data))
	}
	for _, file := range p.fleet.FileSources() {
		add(file.Path, file.Data)
	}
	if p.plan != nil && p.plan.File.Data != nil {
		add(p.plan.File.Path, text.Decode(p.plan.File.Data))
	}
	slices.Sort(lines)
	return dist.Digest([]byte(strings.Join(lines, "\n")))
}

// Compile checks the named concrete profiles, or all of them, and renders them. Faults in the policy are
// diagnostics; the error is for a name that no concrete profile has.
func (p *Policy) Compile(profiles ...string) (result.Compilation, error) {
	builds, files, findings, err := p.build(profiles, withFiles)
	if err != nil {
		return result.Compilation{}, err
	}
	if findings.Has(diag.Error) {
		return result.Compilation{Diagnostics: findings}, nil
	}
	for _, program := range p.release.Programs {
		files = append(files, result.File{Path: program.Path(), Data: program.Data, Executable: true})
	}
	for _, built := range builds {
		files = append(files, built.files...)
	}
	slices.SortFunc(files, func(a, b result.File) int { return strings.Compare(a.Path, b.Path) })
	files = slices.CompactFunc(files, func(a, b result.File) bool { return a.Path == b.Path })
	compiled := result.Compilation{Files: files, Diagnostics: findings}
	if p.plan.Usable() && len(profiles) == 0 {
		compiled.Assignments = new(p.plan.Assignments)
	}
	return compiled, nil
}

// Validate gives the diagnostics of [Policy.Compile], and the names of the concrete profiles that it checked. It is faster.
func (p *Policy) Validate(profiles ...string) (checked []string, diagnostics []result.Diagnostic, err error) {
	builds, _, findings, err := p.build(profiles, findingsOnly)
	for _, built := range builds {
		if !built.profile.Abstract() {
			checked = append(checked, built.profile.Name)
		}
	}
	return checked, findings, err
}

// Release is what a build carries besides its policy. With either field set, each profile gets a stamp for each of its systems.
type Release struct {
	// Programs have the paths OS-ARCH/ccfleet-guard and OS-ARCH/ccfleet, by Go's names and with .exe on Windows.
	Programs []Source
	// Revision is one line that names the policy's version, such as a commit.
	Revision string
}

// WithRelease returns the policy for a build that carries the release. The error is for a program or a revision that cannot be used.
func (p *Policy) WithRelease(release Release) (*Policy, error) {
	const longest = 200
	if revision := release.Revision; len(revision) > longest || !utf8.ValidString(revision) ||
		strings.ContainsFunc(revision, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, errors.New("the revision must be one line of at most 200 bytes")
	}
	with := *p
	with.release = dist.Release{Revision: release.Revision}
	for _, source := range release.Programs {
		program, err := dist.NewProgram(source.Path, source.Data)
		if err != nil {
			return nil, err
		}
		with.release.Programs = append(with.release.Programs, program)
	}
	slices.SortFunc(with.release.Programs, func(a, b dist.Program) int { return strings.Compare(a.Path(), b.Path()) })
	return &with, nil
}
