package lsp

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/source"
)

// unit is what is checked as one: a policy, by the name that validate would take, or settings, by their main file.
// A file that is neither has the zero unit.
type unit struct {
	root     string
	isPolicy bool
}

func (w *workspace) unitOf(d *document) unit {
	switch {
	case d == nil || d.kind() == foreign:
		return unit{}
	case !d.isHCL:
		return settingsUnit(d.Path)
	}
	query := rootQuery{path.Dir(d.Path), d.kind() == declaring}
	if root := w.disk.roots.Get(query, func() string { return w.findRoot(query.dir) }); root != "" {
		return unit{root, true}
	} else if query.declares {
		return unit{d.Path, true}
	}
	return unit{}
}

// settingsUnit keeps managed settings together with their drop-ins and servers, as the client reads them.
func settingsUnit(name string) unit {
	switch dir, base := path.Dir(name), path.Base(name); {
	case !settingsfile.IsDropInName(base) || settingsfile.ScopeOf(name) == "":
		return unit{}
	case path.Base(dir) == catalog.DropInDir:
		return unit{root: path.Join(path.Dir(dir), catalog.ManagedFile)}
	case base == catalog.ServersFile:
		return unit{root: path.Join(dir, catalog.ManagedFile)}
	}
	return unit{root: name}
}

// kind says whose a file looks to be.
type kind uint8

const (
	undecided kind = iota // such as an empty file, or one of locals
	declaring             // it has a block that only a policy has
	foreign               // it is another program's
)

var (
	foreignName = regexp.MustCompile(`(?i)^\.|^terragrunt\b|\.(pkr|pkrvars|tftest|tfmock|tfstack|tfdeploy|nomad)\.hcl$`)
	// foreignWords start blocks and attributes at the top of other programs' HCL.
	foreignWords = strings.Fields(`terraform resource data variable variables provider module output packer source build include
		dependency dependencies inputs remote_state generate job target group path plugin config listener storage`)
	// plainlySettings leaves out names such as project.json, which lint takes for settings and other programs use too.
	plainlySettings = regexp.MustCompile(`(^|/)(\.claude|managed-settings\.d)/[^/]*$|[/.-](settings(\.local)?|managed-mcp)\.json$`)
)

func (d *document) kind() kind {
	switch {
	case d.isHCL && foreignName.MatchString(path.Base(d.Path)), !d.isHCL && settingsUnit(d.Path) == unit{}:
		return foreign
	case !d.isHCL && plainlySettings.MatchString(d.Path):
		return undecided
	}
	found, known := undecided, 0
	for _, w := range d.words() {
		switch isKey := w.Role == syntax.Key && len(w.Keys) == 0; {
		case w.Defines && w.Names != syntax.ToLocal && w.Names != syntax.ToGuardRule, isIn(w, "fleet"), isIn(w, "assignments"):
			return declaring
		case isKey && isIn(w, "top") && slices.Contains(foreignWords, w.Text):
			found = foreign
		case isKey && !d.isHCL && catalog.Root().Child(w.Text) != nil && w.Text[0] != '$': // any file may name its $schema
			known += 2
		case isKey && !d.isHCL:
			known--
		}
	}
	if known < 0 { // fewer than a third of its keys are the client's
		return foreign
	}
	return found
}

func isIn(w syntax.Word, block string) bool { return w.Term == syntax.Language().Blocks[block] }

// rootQuery is a file's directory, and whether the file declares anything. Typing its first block can make the directory a policy.
type rootQuery struct {
	dir      string
	declares bool
}

// findRoot returns the directory of the policy that a directory's files are part of, or "". It climbs as far as a repository's top,
// and takes in a directory for two of three reasons: it has policy files itself or is called profiles; a name joins its other files to
// those found so far; and nothing marks a second policy there. A home or temporary directory is too large to be a policy.
func (w *workspace) findRoot(dir string) (root string) {
	const depth = 2 // how far it searches for names, both up and down
	home, _ := os.UserHomeDir()
	shared := []string{filepath.ToSlash(home), filepath.ToSlash(os.TempDir()), "/tmp"}
	var inner []*document
	for ; dir != path.Dir(dir) && !slices.Contains(shared, dir); dir = path.Dir(dir) {
		holds := path.Base(dir) == source.DefaultDir || len(w.policyFilesIn(dir, 0)) > 0
		if holds || root != "" && strings.Count(root[len(dir):], "/") <= depth {
			isInner := func(d *document) bool { return root != "" && pattern.Within(d.Path, root) }
			outer := slices.DeleteFunc(w.policyFilesIn(dir, depth), isInner)
			within, without := namesIn(inner, true), namesIn(outer, true)
			joined := meet(namesIn(inner, false), without, within) || meet(namesIn(outer, false), within, without)
			single := isOnePolicy(dir, slices.Concat(inner, outer)) && (holds || !meet(within, without, nil))
			if root == "" || holds && joined || (holds || joined) && single {
				root, inner = dir, append(inner, outer...)
			}
		}
		if _, err := os.Lstat(path.Join(dir, ".git")); err == nil {
			break
		}
	}
	return root
}

// meet reports whether two sets have a name in common, other than those in except.
func meet(some, others, except map[name]bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(some)), func(n name) bool { return others[n] && !except[n] })
}

// isOnePolicy is false for files with two fleet blocks among them, or with a folder called profiles below their directory.
func isOnePolicy(dir string, files []*document) bool {
	fleets := 0
	for _, d := range files {
		if strings.Contains(strings.TrimPrefix(d.Path, dir), "/"+source.DefaultDir+"/") {
			return false
		}
		if slices.ContainsFunc(d.words(), func(w syntax.Word) bool { return isIn(w, "fleet") }) {
			fleets++
		}
	}
	return fleets < 2
}
