package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
)

var (
	fileMissing = diag.Define("file-missing", diag.Error)
	fileAltered = diag.Define("file-altered", diag.Error)
	strayFile   = diag.Define("stray-file", diag.Error)
)

// checkFile compares one installed file with the stamp's entries for its path.
func (h *host) checkFile(entries ...result.InstalledFile) {
	name, need, use := entries[0].Path, othersRead, "reading"
	if entries[0].Executable {
		need, use = othersRead|othersRun, "running"
	}
	closed := h.checkAccess(name, need)
	switch digest, err := h.digest(name); {
	case err != nil:
		h.Add(fileMissing, h.at(name), "a file of the build is not installed: %v", err).Detail("Deploy the build again.")
	case !hasDigest(entries, digest):
		h.Add(fileAltered, h.at(name), "this is not the build's %s", path.Base(name)).
			Detail("It was edited, or is from another build. Deploy the build again.")
	case closed.name != "":
		h.Add(fileMissing, h.at(closed.name), "mode %o keeps other accounts from %s %s", closed.Mode().Perm(), use, path.Base(name)).
			Detail("Give files mode 644, and programs and directories 755.")
	}
}

// checkShipped checks the profile's own files, and looks for others among them.
func (h *host) checkShipped() {
	shipped := h.build.Shipped()
	folded := func(name string) string {
		if h.System == catalog.Linux {
			return name
		}
		return strings.ToLower(name)
	}
	listed := map[string]bool{}
	for _, file := range shipped {
		h.checkFile(file)
		listed[folded(file.Path)] = true
	}
	// An installer keeps the file that it replaced beside its own.
	isShipped := func(name string) bool { return listed[folded(strings.TrimSuffix(name, dist.KeptSuffix))] }
	exists := func(name string) bool { return h.has(path.Join(h.policyDir, name)) }
	for _, name := range slices.Concat(h.walk(h.policyDir+"/CLAUDE.md", nil), h.walk(h.policyDir+"/.claude", nil)) {
		if place := catalog.PlaceOf(strings.TrimPrefix(name, h.policyDir+"/"), exists); place != nil && !isShipped(name) {
			h.Add(strayFile, h.at(name), "the build does not have this file of managed %ss", strings.TrimSuffix(place.Kind, "s")).
				Detail("The client gives it to the model in every session, as the organisation's. Remove it, or ship it in a file block.")
		}
	}
	if len(shipped) == 0 {
		return
	}
	for _, name := range h.walk(h.System.FilesDirectory(), nil) {
		if !isShipped(name) {
			h.Add(strayFile, h.at(name), "the build does not have this file").Severity(diag.Warning).
				Detail("A shipped script or plugin beside it may load it. Remove it.")
		}
	}
}

// walk returns the files below a directory. It follows links, as the client does, but not back to a directory above.
func (h *host) walk(dir string, above []string) (files []string) {
	found, _, err := h.resolve(dir)
	switch {
	case err != nil || slices.Contains(above, found.name):
		return nil
	case !found.IsDir():
		return []string{dir}
	}
	names, _ := h.list(dir)
	for _, name := range names {
		files = append(files, h.walk(name, append(slices.Clip(above), found.name))...)
	}
	return files
}
