package emit

import (
	"bytes"
	"embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/platform"
	"github.com/ccfleet/ccfleet/internal/tree"
)

//go:embed container kubernetes sandboxruntime
var boundaryFiles embed.FS

// A template takes users' text bare only where package resolve holds it to a form that is safe there.
var boundaryTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"yaml": strconv.QuoteToASCII, "yamlBlock": yamlBlock, "compose": composeText, "composeSource": composeSource, "shellWord": shellWord,
		"shellPath": shellPath,
	}).ParseFS(boundaryFiles, "*/*.tmpl"))
})

// clientSettings are the files in a project that configure the next client to run there.
var clientSettings = []string{".claude/settings.json", ".claude/settings.local.json"}

// boundary is what the templates of the three isolating targets have in common.
type boundary struct {
	Profile string
	Policy  []policyFile // the contents of /etc/claude-code
	Guard   string       // where the policy expects the guard; empty if it has no use for it
	Mounts  []resolve.Mount
}

type policyFile struct {
	Name string
	Data []byte
}

// boundary returns false if the profile gives an isolating target nothing to enforce.
func (o *output) boundary() (boundary, bool) {
	p := o.profile
	if p.Egress() == nil {
		if !p.Bypass || p.Isolation.Get("external") != nil { // otherwise bypass-needs-isolation says so
			o.refuse(p.Source.Pos, "%s needs an egress list", o.target.Text).Detail("Add isolation { egress = [...] }; [] means no host.")
		}
		return boundary{}, false
	}
	for _, variable := range p.Managed.Get("env").Members() {
		if name := strings.ToUpper(variable.Name); name != "NO_PROXY" && slices.Contains(resolve.ProxyEnv, name) {
			o.refuse(variable.At, "%s would lead the client away from the boundary's proxy", variable.Name).Key("env." + variable.Name).
				Detail("That proxy is the only way out, so nothing would be reachable. Drop the variable for this profile.")
		}
	}
	b := boundary{Profile: p.Name, Policy: []policyFile{{"managed-settings.json", p.Managed.JSON()}}, Mounts: p.Mounts()}
	if p.MCP != nil {
		b.Policy = append(b.Policy, policyFile{"managed-mcp.json", managedMCP(p)})
	}
	if platform.Runs(p.Managed, guard.UnixPath) {
		b.Guard = guard.UnixPath
	}
	return b, true
}

// clientSandbox returns the setting that turns the client's own sandbox on under Linux, or nil.
func clientSandbox(p *resolve.Profile) *tree.Node {
	if settings := p.Joined(); platform.WantsSandbox(settings, platform.Linux) {
		return settings.Lookup("sandbox.enabled")
	}
	return nil
}

// refuseEnvScrub reports the variable that makes the client start a full sandbox of its own, which no boundary permits.
func (o *output) refuseEnvScrub() {
	const name = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
	if value := o.profile.Joined().Get("env", name); resolve.SwitchedOn(value) {
		o.refuse(value.Pos, "%s cannot work inside a boundary", name).Key("env." + name).
			Detail("It runs each command in a sandbox that cannot be nested, so every shell command would fail. Drop it for this profile, and list secrets in protect's env.")
	}
}

func renderBoundary[Data any](name string, data Data) []byte {
	var text bytes.Buffer
	if err := boundaryTemplates().ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		panic(err) // the templates and the shape of their data are fixed
	}
	return text.Bytes()
}

func (o *output) writeLauncher(path string, script []byte) {
	o.write(path, script)
	o.files[len(o.files)-1].Executable = true
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// shellPath quotes a path for a launcher, which has the home directory in $home.
func shellPath(path string) string {
	if inHome, ok := strings.CutPrefix(path, "~"); ok {
		return `"$home"` + shellWord(inHome)
	}
	return shellWord(path)
}
