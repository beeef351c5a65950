package compiler

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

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
