package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z'
}

// resolve returns a clean absolute path with forward slashes, C:\x being /c/x, or else unknown.
// Wildcards stay as written.
func (s *scope) resolve(name string) string {
	name = strings.ReplaceAll(strings.ReplaceAll(name, walked, ""), downloaded, unknown)
	name = strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "//?/")
	top, _, _ := strings.Cut(name, "/")
	switch {
	case hasDrive(name):
		name = "/" + strings.ToLower(name[:1]) + "/" + name[2:]
	case top == "~":
		name = s.home + name[1:]
	case strings.HasPrefix(top, "~") || strings.HasPrefix(top, unknown) || s.dialect == powerShellDialect && strings.Contains(top, ":"):
		return unknown
	case !strings.HasPrefix(name, "/"):
		name = s.cwd + "/" + name
	}
	if !strings.HasPrefix(name, "/") || !s.spend(len(name)) {
		return unknown
	}
	if s.foldCase {
		name = strings.ToLower(name)
	}
	return path.Clean(name)
}

// isExpendable reports whether a path is a part of the project other than its .git, or a scratch folder.
func (s *scope) isExpendable(name string) bool {
	if s.isScratch(name) {
		return true
	}
	name = s.resolve(name)
	if strings.HasPrefix(name, "/"+scratch+"/") {
		return true
	}
	relative, inside := strings.CutPrefix(name, s.project+"/")
	if !inside || s.project == "" || isEverything(relative) {
		return false
	}
	top, _, _ := strings.Cut(strings.ToLower(relative), "/")
	if !strings.HasPrefix(top, ".") {
		return true
	}
	isGit, _ := path.Match(strings.ReplaceAll(strings.ReplaceAll(top, "[!", "[^"), unknown, "*"), ".git")
	return !isGit
}

// isEverything reports whether a relative path is nothing but wildcards, dots and unknown text.
func isEverything(relative string) bool {
	return strings.Trim(relative, `*?./\`+unknown+walked) == ""
}

// isDisk reports whether a path names a device that may be a disk.
func (s *scope) isDisk(name string) bool {
	if device, found := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(name, `\`, "/")), "//./"); found {
		return strings.HasPrefix(device, "physicaldrive") || hasDrive(device)
	}
	device, found := strings.CutPrefix(s.resolve(name), "/dev/")
	return found && !slices.ContainsFunc(words("harmless-device"), func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

// write judges output that goes to those files.
func (s *scope) write(files ...string) {
	if slices.ContainsFunc(files, s.isDisk) {
		s.report(rawDiskWrite)
	}
}

// temporaryEntry returns the entry of a temporary directory that a resolved path is in, or "". One that holds
// the project or the home directory does not count.
func (s *scope) temporaryEntry(name string) string {
	for end := 1; end < len(name) && end < 256; end++ {
		if name[end] != '/' || !isTemporaryDirectory(name[:end]) {
			continue
		}
		entry, _, _ := strings.Cut(name[end+1:], "/")
		if top := name[:end+1] + entry; pattern.Within(s.home, top) || s.project != "" && pattern.Within(s.project, top) {
			return ""
		}
		return entry
	}
	return ""
}

func isTemporaryDirectory(name string) bool {
	name = strings.TrimPrefix(name, "/private") // where macOS really keeps them
	if len(name) > len("/c/") && name[2] == '/' {
		name = strings.ToLower(name)
	}
	return slices.ContainsFunc(words("temporary-directory"), func(known string) bool {
		fits, _ := path.Match(known, name)
		return fits
	})
}

// isScratch reports whether a path is, or is in, a folder of a temporary directory that the command names in full.
func (s *scope) isScratch(name string) bool {
	searched, _, _ := strings.Cut(name, walked)
	for _, name := range []string{searched, name} {
		entry := s.temporaryEntry(s.resolve(name))
		if entry == "" || strings.ContainsAny(entry, "*?["+unknown) || strings.Contains(entry, someFile) {
			return false
		}
	}
	return true
}
