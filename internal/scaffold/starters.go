// Package scaffold makes the files that `ccfleet init` writes: the starters, and the repository round them. It writes none itself.
package scaffold

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/profiles"
)

// In a policy's directory, the library is ccfleet's and the company's file has the values that it uses.
const (
	library = "approved/library/"
	company = "approved/company.hcl"
)

// A library file ends with its own digest, so any release can tell whether it was edited. The line's form must never change.
const digestPrefix = "# ccfleet init --upgrade replaces this file unless you edit it. sha256:"

var digestLine = regexp.MustCompile("(?m)^" + digestPrefix + "[0-9a-f]{64}$")

// withDigest returns a library file's text with the right digest in place of any that it has.
// The digest covers the name too, so that a copy under another name belongs to whoever made it.
func withDigest(file text.File) []byte {
	body := string(bytes.TrimSpace(digestLine.ReplaceAll(text.Decode(file.Data), nil)))
	return []byte(body + "\n\n" + digestPrefix + dist.Digest([]byte(path.Base(file.Path)+"\n"+body)) + "\n")
}

// filesOf returns the files of an embedded tree, with their paths in dir.
func filesOf(tree fs.FS, dir string) (files []text.File) {
	_ = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(tree, name); err == nil { // only a directory cannot be read
			files = append(files, text.File{Path: path.Join(dir, name), Data: data})
		}
		return nil
	})
	return files
}

func inLibrary(dir string, file text.File) bool {
	return strings.HasPrefix(file.Path, path.Join(dir, library)+"/")
}

// Starters returns the starters, with their paths in dir.
func Starters(dir string) []text.File {
	files := filesOf(profiles.Starters(), dir)
	for i, file := range files {
		if inLibrary(dir, file) {
			files[i].Data = withDigest(file)
		}
	}
	return files
}

// Upgrade is what brings a policy's library up to this release.
type Upgrade struct {
	Write          []text.File
	Remove, Edited []string
	// Sources are the policy's .hcl files as they will then be.
	Sources []text.File
}

var errNoLibrary = errors.New(`this policy has no ` + library + `, so nothing was changed. To move an earlier release's starters to it:
  1. Run ccfleet init in an empty directory, and copy its ` + company + ` into your policy.
  2. Put your own values in that file. They are in approved/tools.hcl and approved/services.hcl.
  3. Delete those two files. First move any fragment that you added to another file in approved/.
  4. In locked-down.hcl, write approve = ["approved/library/services.hcl", "approved/company.hcl"], and likewise wherever you name them.
  5. Run ccfleet init --upgrade again, and read what ccfleet diff says of it`)

// PlanUpgrade compares the .hcl files of the policy in dir with this release's library.
func PlanUpgrade(dir string, sources []text.File) (Upgrade, error) {
	if !slices.ContainsFunc(sources, func(file text.File) bool { return inLibrary(dir, file) || file.Path == path.Join(dir, company) }) {
		if !slices.ContainsFunc(sources, func(file text.File) bool { return path.Dir(file.Path) == path.Join(dir, "approved") }) {
			return Upgrade{}, errors.New(dir + " has no " + library + "; name the directory that ccfleet init wrote")
		}
		return Upgrade{}, errNoLibrary
	}
	u := Upgrade{Write: slices.DeleteFunc(Starters(dir), func(file text.File) bool { return !inLibrary(dir, file) })}
	for _, file := range sources {
		next := slices.IndexFunc(u.Write, func(other text.File) bool { return other.Path == file.Path })
		switch {
		case !inLibrary(dir, file) || next >= 0 && bytes.Equal(withDigest(file), u.Write[next].Data): // it is up to date
		case !bytes.Equal(digestLine.Find(text.Decode(file.Data)), digestLine.Find(withDigest(file))):
			u.Edited = append(u.Edited, file.Path)
		case next < 0:
			u.Remove = append(u.Remove, file.Path)
			continue
		default:
			continue // the newer file takes its place
		}
		u.Sources = append(u.Sources, file)
		u.Write = slices.DeleteFunc(u.Write, func(other text.File) bool { return other.Path == file.Path })
	}
	u.Sources = append(u.Sources, u.Write...)
	return u, nil
}
