package dist

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
)

// StaleOutput is the finding for each path that Stale returns.
var StaleOutput = diag.Define("stale-output", diag.Error)

// Build is what the output directory should hold.
type Build struct {
	Files  []result.File
	Source Source
	// Assignments is nil if the policy has none. A build of only some profiles leaves the manifest's as they are.
	Assignments *result.Assignments
	// Only, if not empty, names the profiles that were built, each with its variants. The others' files stay as they are.
	Only []string
	// MayRemove, if set, is asked about the profiles that would lose all their files. Its error stops Write before any change.
	MayRemove func(profiles []string) error
}

// plan is the difference between a directory and a build.
type plan struct {
	write   []result.File
	remove  []Entry
	foreign []string // files in the way that the manifest does not list
	old     Manifest
	interim Manifest // true at every moment while the plan is carried out
	final   Manifest
	current bool // the manifest on disk is already final

	replacesProgram bool
}

func makePlan(root *os.Root, build Build) (*plan, error) {
	old, err := ReadManifest(root.FS())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	p := &plan{old: old}
	if p.interim.Assignments, p.final.Assignments = old.Assignments, old.Assignments; len(build.Only) == 0 {
		p.final.Assignments = build.Assignments
	}
	type state struct {
		entry       Entry
		same, taken bool // the directory has this very file, or has anything at its path
	}
	states, err := parallel.Try(build.Files, func(file result.File) (state, error) {
		same, err := holds(root, file)
		entry := Entry{Path: file.Path, SHA256: Digest(file.Data), Profile: file.Profile, PolicySHA256: file.PolicyHash}
		if entry.standsForProfile() {
			entry.Source = build.Source
		}
		return state{entry, same, same || isTaken(root, file.Path)}, err
	})
	if err != nil {
		return nil, err
	}
	listed := make(map[string]bool, len(old.Files))
	for _, entry := range old.All() {
		listed[entry.Path] = true
	}
	built := make(map[string]bool, len(build.Files))
	for i, s := range states {
		built[s.entry.Path] = true
		if strings.HasPrefix(s.entry.Path, ProgramsDir+"/") && listed[s.entry.Path] && !slices.Contains(old.Files, s.entry) {
			p.replacesProgram = true
		}
		p.final.Files = append(p.final.Files, s.entry)
		if s.same {
			p.interim.Files = append(p.interim.Files, s.entry)
		} else {
			if !listed[s.entry.Path] && s.taken {
				p.foreign = append(p.foreign, s.entry.Path)
			}
			p.write = append(p.write, build.Files[i])
			p.interim.Pending = append(p.interim.Pending, s.entry.pending())
		}
	}
	for _, entry := range old.All() {
		switch {
		case built[entry.Path]: // planned above
		case build.covers(entry.Profile):
			p.remove, p.interim.Pending = append(p.remove, entry), append(p.interim.Pending, entry.pending())
		case entry.SHA256 != "" && isFile(root, entry.Path):
			p.interim.Files, p.final.Files = append(p.interim.Files, entry), append(p.final.Files, entry)
		default:
			p.interim.Pending, p.final.Pending = append(p.interim.Pending, entry.pending()), append(p.final.Pending, entry.pending())
		}
	}
	p.current, err = holds(root, p.final.file())
	return p, err
}

// refusal returns an error if carrying out the plan would lose someone a file.
func (p *plan) refusal(build Build) error {
	if len(p.foreign) > 0 {
		more := ""
		if len(p.foreign) > 1 {
			more = " and " + text.Count(len(p.foreign)-1, "other file")
		}
		return fmt.Errorf("compile would overwrite %s%s, which no %s there lists; move or delete what is in the way, "+
			"or choose another directory with -o", p.foreign[0], more, ManifestName)
	}
	if other := p.strandedProfile(build); other != "" {
		return fmt.Errorf("the output of %s was compiled with other programs, which all profiles share; compile without --profile", other)
	}
	gone := map[string]bool{}
	for _, entry := range p.remove {
		gone[entry.Profile] = true
	}
	for _, file := range build.Files {
		delete(gone, file.Profile)
	}
	if delete(gone, ""); len(gone) == 0 || build.MayRemove == nil {
		return nil
	}
	return build.MayRemove(slices.Sorted(maps.Keys(gone)))
}

// strandedProfile returns a profile whose stamp would list the old programs after a partial build replaces them, or "".
func (p *plan) strandedProfile(build Build) string {
	for _, entry := range p.final.Files {
		isStamp := func(system catalog.System) bool { return entry.Path == StampIn(entry.Profile, system) }
		if p.replacesProgram && !build.covers(entry.Profile) && slices.ContainsFunc(catalog.Systems, isStamp) {
			return entry.Profile
		}
	}
	return ""
}

func isTaken(root *os.Root, path string) bool {
	_, err := root.Lstat(path)
	return err == nil
}

func isFile(root *os.Root, path string) bool {
	info, err := root.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// holds reports whether the directory has exactly that file. A symbolic link is never it.
func holds(root *os.Root, file result.File) (bool, error) {
	info, err := root.Lstat(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.IsDir():
		return false, fmt.Errorf("%s is a directory, where a file belongs", file.Path)
	case !info.Mode().IsRegular() || info.Size() != int64(len(file.Data)):
		return false, nil
	case runtime.GOOS != "windows" && file.Executable != (info.Mode()&0o100 != 0):
		return false, nil
	}
	data, err := root.ReadFile(file.Path)
	return bytes.Equal(data, file.Data), err
}

// Stale returns the paths that Write would write or remove. It changes nothing.
func Stale(dir string, build Build) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{ManifestName}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	p, err := makePlan(root, build)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	stale := lists.Map(p.write, func(file result.File) string { return file.Path })
	for _, entry := range p.remove {
		stale = append(stale, entry.Path)
	}
	if p.current || len(stale) > 0 {
		return stale, nil
	}
	// The output is current even if a comment has changed its source's digest, or an earlier release wrote no policy hashes.
	sameRules := bytes.Equal(Manifest{Assignments: p.old.Assignments}.file().Data, Manifest{Assignments: p.final.Assignments}.file().Data)
	if sameRules && slices.EqualFunc(p.old.Files, p.final.sorted(), func(old, now Entry) bool {
		old.Source, old.PolicySHA256 = now.Source, cmp.Or(old.PolicySHA256, now.PolicySHA256)
		return old == now
	}) && len(p.old.Pending) == len(p.final.Pending) {
		return nil, nil
	}
	return []string{ManifestName}, nil
}

// covers reports whether the build replaces all of a profile's files.
func (b Build) covers(profile string) bool {
	plain, _, _ := strings.Cut(profile, ".")
	return len(b.Only) == 0 || slices.Contains(b.Only, profile) || slices.Contains(b.Only, plain)
}
