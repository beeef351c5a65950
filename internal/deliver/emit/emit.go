// Package emit turns resolved profiles into files. Each target has a file of its own, and
// refuses what it cannot express; none changes the policy.
package emit

import (
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	unknownTarget = diag.Define("unknown-target", diag.Error)
	targetRefuses = diag.Define("target-refuses", diag.Error)
)

// output collects one profile's files and the targets' findings.
type output struct {
	profile   *resolve.Profile
	isolation isolation.Isolation
	release   dist.Release
	target    resolve.NamedTarget // the one being written
	files     []result.File
	written   map[string]int // where put has placed each path in files
	diag.List
}

// Profile returns the files of one concrete profile, with paths relative to the output directory.
// forms has the profile as resolved for each system to write, and boundary is the first one's isolation.
// Files that profiles share are returned for each of them, with the same bytes.
func Profile(forms []*resolve.Profile, boundary isolation.Isolation, release dist.Release) ([]result.File, diag.List) {
	p := forms[0]
	o := &output{isolation: boundary, release: release, written: map[string]int{}}
	for _, o.profile = range forms {
		o.writeSettings(p)
	}
	o.eachTarget(p, func(t target) { t.write(o) })
	o.profile = p
	o.writeStamps()
	return o.files, o.List
}

// Refusals returns the findings that Profile would. It is faster, since it renders the files only if a finding can depend on them.
func Refusals(forms []*resolve.Profile, boundary isolation.Isolation, release dist.Release) diag.List {
	p := forms[0]
	if len(release.Programs) > 0 || p.HasTarget(func(t resolve.Target) bool {
		return t.Isolates || slices.Contains(t.Systems, catalog.Windows) && nearsScriptLimit(p.On(catalog.Windows))
	}) {
		_, findings := Profile(forms, boundary, release)
		return findings
	}
	o := &output{isolation: boundary}
	o.eachTarget(p, func(target) {})
	return o.List
}

// eachTarget checks the profile against each of its targets, and then calls visit with that target.
func (o *output) eachTarget(p *resolve.Profile, visit func(target)) {
	for _, o.target = range p.Targets {
		entry := o.target.Entry
		if i := slices.IndexFunc(targets, func(t target) bool { return t.Name == entry.Text }); i < 0 {
			names := p.Fleet.TargetNames(func(resolve.Target) bool { return true })
			advice := text.Suggest(entry.Text, lists.SortedSet(names))
			if strings.EqualFold(entry.Text, string(catalog.Linux)) {
				advice = `Write "ansible" for Linux machines. It gives their packages too.`
			}
			o.Add(unknownTarget, entry.Pos, "there is no target %s", entry).Detail("%s", advice)
		} else if p.Source.Targets.Find(entry.Text) == entry { // a repeat is written once
			if o.profile = p.On(o.system()); targets[i].check != nil {
				targets[i].check(o)
			}
			visit(targets[i])
		}
	}
}

// system returns the target's system, or its first if it has several.
func (o *output) system() catalog.System { return o.target.Systems[0] }

// view returns what the client there makes of the managed settings and those snippets.
func (o *output) view(snippets ...catalog.Scope) *client.View {
	return o.profile.View(o.system(), snippets...)
}

// write adds a plain file under the profile's directory.
func (o *output) write(name string, data []byte) {
	o.writeBelow("", result.File{Path: name, Data: data})
}

// writeBelow adds files, with their modes, to a directory of the profile's.
func (o *output) writeBelow(dir string, files ...result.File) {
	for _, file := range files {
		file.Path = path.Join(o.profile.Name, dir, file.Path)
		o.put(file)
	}
}

// put adds a file of the profile's. It replaces one that is there, since the Windows target writes the settings again, in ASCII.
func (o *output) put(file result.File) {
	file.Profile = o.profile.Name
	if i, found := o.written[file.Path]; found {
		o.files[i] = file
	} else {
		o.written[file.Path], o.files = len(o.files), append(o.files, file)
	}
}

// refuse reports a setting that cannot work in the current target.
func (o *output) refuse(at tree.Pos, summary string, args ...any) diag.Draft {
	return o.Add(targetRefuses, at, summary, args...).See(o.target.Entry.Pos, "the target")
}

//go:embed container sandboxruntime macos windows
var templateFiles embed.FS

var templates = dist.Templates(templateFiles, "*/*.tmpl")

func render[Data any](name string, data Data) []byte { return templates(name+".tmpl", data) }

// target is a row of the table: what the earlier stages need to know, and the function that writes the files.
type target struct {
	resolve.Target
	// check, if set, holds the refusals that do not depend on the files.
	check, write func(*output)
}

var linux = []catalog.System{catalog.Linux}

var targets = []target{
	{resolve.Target{Name: "container", Systems: linux, Isolates: true, Image: true, Attributes: imageAnd("runtime")}, nil, container},
	{resolve.Target{Name: "kubernetes", Systems: linux, Isolates: true, Image: true, Attributes: imageAnd("runtime_class")},
		nil, kubernetes},
	{resolve.Target{Name: "sandbox-runtime", Systems: linux, Isolates: true, Attributes: everyBoundary}, nil, sandboxRuntime},
	{resolve.Target{Name: "ansible", Systems: []catalog.System{catalog.Linux, catalog.MacOS}, ForExternal: true}, nil, ansible},
	{resolve.Target{Name: "macos", Systems: []catalog.System{catalog.MacOS}}, checkMacOS, macOS},
	{resolve.Target{Name: "windows", Systems: []catalog.System{catalog.Windows}}, checkWindows, windows},
}

// everyBoundary are the isolation attributes that all three isolating targets read, and no other target does.
var everyBoundary = []string{"proxy", "ca"}

// imageAnd returns the isolation attributes of every image, and one more.
func imageAnd(attribute string) []string {
	return append([]string{"image", "client_version", "packages", "resources", attribute}, everyBoundary...)
}

// Targets returns the table, for package resolve.
func Targets() []resolve.Target {
	return lists.Map(targets, func(t target) resolve.Target { return t.Target })
}
