package lsp

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
)

// outcome is a check of a unit, with the buffers and the disk that it was made from.
type outcome struct {
	open     []*document
	disk     *disk
	findings diag.List
	// session has loaded the policy with the mended files in the place of those that do not parse.
	session compiler.Session
	mended  map[string]*syntax.Mended
}

// check returns the outcome for a unit. A nil workspace is the newest, so that no check is spent on text that has been typed over.
func (s *server) check(u unit, w *workspace) outcome {
	s.checking.Lock()
	defer s.checking.Unlock()
	w = cmp.Or(w, s.newest.Load())
	o, open := s.outcomes[u], w.openIn(u)
	if o.disk == w.disk && slices.Equal(o.open, open) {
		return o
	}
	delete(s.outcomes, u) // a panic must not leave half a session
	o.open, o.disk = open, w.disk
	var err error
	if u.isPolicy {
		o.findings, err = s.validate(w, u, &o)
	} else {
		o.findings, err = lint(w, u)
	}
	if err != nil {
		o.findings = diag.List{{Check: "could-not-run", Severity: diag.Error, Summary: err.Error()}}
	}
	s.outcomes[u] = o
	return o
}

var (
	// lacksName matches the summary of a finding that a name is missing, and captures the name.
	lacksName = regexp.MustCompile(`^(?:there is no|unknown|the \w+ block needs) .*?"([^"]+)"`)
	// lacksSupport matches the checks that blame a line for what the rest of its profile lacks.
	lacksSupport = regexp.MustCompile(`test|-needs-|-unenforced|-refuses|-unnamed|can-be-bypassed|no-effect|invalid-drop`)
)

// validate gives the command's findings. A file that does not parse also gets those that it has once it is mended,
// unless they may only miss what was taken out.
func (s *server) validate(w *workspace, u unit, o *outcome) (diag.List, error) {
	dir, err := w.read(u)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	sources := slices.Clone(dir.Sources)
	findings := diag.List(o.session.Validate(sources, s.now(), dir.Path, dir.FS))
	o.mended = map[string]*syntax.Mended{}
	for _, d := range findings {
		if d.Check == "invalid-hcl" {
			i := slices.IndexFunc(sources, func(file text.File) bool { return file.Path == d.File })
			if m := syntax.Mend(sources[i]); m != nil {
				o.mended[d.File], sources[i] = m, m.File
			}
		}
	}
	if len(o.mended) == 0 {
		return findings, nil
	}
	for _, d := range o.session.Validate(sources, s.now(), dir.Path, dir.FS) {
		m, missing := o.mended[d.File], lacksName.FindStringSubmatch(d.Summary)
		if m == nil || o.written(d.File, d.Line) == 0 || missing != nil && strings.Contains(m.Lost, missing[1]) ||
			m.Damaged[d.Line-1] && lacksSupport.MatchString(d.Check) {
			continue
		}
		d.Line = o.written(d.File, d.Line)
		for i, related := range d.Related {
			d.Related[i].Line = o.written(related.File, related.Line)
		}
		findings = append(findings, d)
	}
	return findings, nil
}

// written returns the line of a file that a line of the session's policy came from, or 0 if the file has none such.
func (o outcome) written(file string, line int) int {
	if m := o.mended[file]; m != nil && line > 0 {
		return m.Lines[min(line, len(m.Lines))-1]
	}
	return line
}

// lint gives the command's findings for a settings file, or for managed settings with what the client reads beside them.
func lint(w *workspace, u unit) (diag.List, error) {
	byPath := map[string]text.File{}
	if path.Base(u.root) == catalog.ManagedFile {
		found, _ := settingsfile.Managed([]string{path.Dir(u.root)}) // there may be none on disk yet
		for _, each := range append(found, settingsfile.Found{Path: path.Join(path.Dir(u.root), catalog.ServersFile)}) {
			if file, err := text.ReadFile(each.Path); err == nil {
				byPath[file.Path] = file
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	for _, d := range w.openIn(u) {
		byPath[d.Path] = d.File
	}
	var files []compiler.SettingsFile
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		if files = append(files, asSettings(byPath[name])); name == u.root { // it goes before its drop-ins
			files = append(files[len(files)-1:], files[:len(files)-1]...)
		}
	}
	return compiler.Lint(files, compiler.LintOptions{})
}

func asSettings(file text.File) compiler.SettingsFile {
	return compiler.SettingsFile{Source: file, Scope: string(settingsfile.ScopeOf(file.Path))}
}
