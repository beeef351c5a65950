package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/shell"
)

func container(o *output) {
	d := o.writeImages("container")
	if d == nil {
		return
	}
	o.write("container/compose.yaml", d.compose())
	o.write("container/compose.devcontainer.yaml", d.composeForDevContainer())
	o.write("container/devcontainer.json", render("devcontainer.json", d))
	script := render("run", struct {
		*deployment
		Shields []string
	}{d, shields(o.profile)})
	o.writeBelow("container", result.File{Path: "run", Data: script, Executable: true})
}

// shields returns the arguments of each call of the run script's protect function, hidden paths first.
// Whether a path exists, and whether it is a file, is known only when the container starts.
func shields(p *resolve.Profile) []string {
	var calls []string
	for _, protected := range resolve.ProtectedPaths(p.Protect) {
		kind := "read-only "
		if protected.Read {
			kind = "hidden "
		}
		calls = append(calls, kind+searchFor(protected.SandboxPath()))
	}
	// The host runs what these files name.
	for _, name := range slices.Concat(clientSettings, []string{".mcp.json", ".git/config", ".git/hooks", ".devcontainer"}) {
		calls = append(calls, "read-only "+searchFor("./"+name))
	}
	return calls
}

// searchFor splits a pattern into a base, a shell glob and, from its first "**" on, a test for find.
func searchFor(pattern string) string {
	anchor, relative, _ := strings.Cut(pattern, "/")
	base := map[string]string{"": "''", "~": `"$home"`, ".": `"$workspace"`}[anchor]
	prefix, rest, deep := strings.Cut("/"+relative, "/**/")
	search := base + " " + shell.Quote(cmp.Or(strings.TrimPrefix(prefix, "/"), "."))
	switch {
	case !deep:
		return search
	case !strings.Contains(rest, "/"):
		return search + " -name " + shell.Quote(rest)
	}
	// In -path a star also matches slashes, which can only protect more.
	return search + " -path " + shell.Quote("*/"+strings.ReplaceAll(rest, "**/", "*"))
}
