package resolve

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidIsolation   = diag.Define("invalid-isolation", diag.Error)
	isolationExposes   = diag.Define("isolation-exposes-protected", diag.Error)
	isolationUnused    = diag.Define("isolation-unused", diag.Warning)
	credentialWithheld = diag.Define("credential-withheld", diag.Warning)
)

const (
	defaultImage = "docker.io/library/node:22-bookworm-slim"
	// testedClient is the release that the targets are tested with.
	testedClient = "2.1.358"
)

var (
	isDNSLabel   = form(`^[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?$`)
	imageTargets = []string{TargetContainer, TargetKubernetes}
)

// form returns the test for a regular expression, which is compiled at its first use.
func form(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// textAttributes are written into Containerfiles, scripts and YAML, so each has a form with no character that is special there.
var textAttributes = []struct {
	name string
	fits func(string) bool
	hint string
}{
	{"image", form(`^([a-z0-9][a-z0-9.-]*:[0-9]+/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`),
		`Write an image reference, such as "registry.example.com/base:1.2", with or without "@sha256:...".`},
	{"client_version", form(`^(0|[1-9][0-9]{0,8})(\.(0|[1-9][0-9]{0,8})){2}$`), `Write one release, such as "` + testedClient + `", so that every build gets the same client.`},
	{"packages", form(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+](:[a-z0-9]+)?(=[0-9][A-Za-z0-9.+:~-]*)?$`), `Write one Debian package an entry, as "make" or "make=4.3-4.1".`},
	{"region", isDNSLabel, `Write the provider's name for it, such as "us-east-1".`},
	{"foundry_resource", isDNSLabel, "Write the resource's name, which is the first label of its host."},
	{"runtime", form(`^[A-Za-z0-9][\w.-]*$`), `Write the name under which the engine knows the runtime, such as "runsc".`},
	{"runtime_class", form(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?){0,2}$`), `Write the name of a RuntimeClass, such as "gvisor".`},
}

// usedBy gives the targets that read an attribute, where that is not all three.
var usedBy = map[string][]string{
	"image": imageTargets, "client_version": imageTargets, "packages": imageTargets, "resources": imageTargets,
	"runtime": {TargetContainer}, "runtime_class": {TargetKubernetes},
}

// Image returns the base image.
func (p *Profile) Image() string { return cmp.Or(p.Isolation.Get("image").Str(), defaultImage) }

// ClientVersion returns the release to install: the one written, or else the tested one, moved into the policy's range.
func (p *Profile) ClientVersion() string {
	if written := p.Isolation.Get("client_version"); written != nil {
		return written.Text
	}
	if _, bound := p.brokenBound(testedClient); bound != nil {
		return bound.Text
	}
	return testedClient
}

// brokenBound returns the setting under which that release would refuse to start, if there is one.
func (p *Profile) brokenBound(version string) (key string, bound *tree.Node) {
	for i, key := range []string{"requiredMinimumVersion", "requiredMaximumVersion"} {
		if bound := p.Managed.Get(key); client.IsVersion(bound.Str()) && client.CompareVersions(version, bound.Text) == 2*i-1 {
			return key, bound
		}
	}
	return "", nil
}

// Resources are the limits of the agent's container.
type Resources struct {
	MilliCPUs, MemoryMiB, Processes int
}

// Resources returns the limits, with defaults for those not written.
func (p *Profile) Resources() Resources {
	var reportedElsewhere diag.List
	return readResources(p.Isolation.Get("resources"), &reportedElsewhere)
}

func readResources(written *tree.Node, faults *diag.List) Resources {
	limits := Resources{MilliCPUs: 2000, MemoryMiB: 4096, Processes: 1024}
	for _, field := range written.Members() {
		value, hint := field.Value, ""
		number, _ := strconv.ParseFloat(value.Text, 64)
		switch field.Name {
		case "cpus":
			if limits.MilliCPUs = int(number*1000 + 0.5); !value.Is(tree.Number) || number < 0.1 || number > 1024 {
				hint = "Write a number from 0.1 to 1024."
			}
		case "memory":
			if limits.MemoryMiB = mebibytes(value.Str()); limits.MemoryMiB < 256 {
				hint = `Write "256Mi" or more, in whole "Mi" or "Gi".`
			}
		case "pids":
			if limits.Processes, _ = strconv.Atoi(value.Text); !value.Is(tree.Number) || limits.Processes < 64 || limits.Processes > 1<<22 {
				hint = "Write a whole number from 64 to 4194304. Threads count too."
			}
		default:
			faults.Add(invalidIsolation, field.At, "resources has no limit %q", field.Name).Detail("%s", text.Suggest(field.Name, []string{"cpus", "memory", "pids"}))
		}
		if hint != "" {
			faults.Add(invalidIsolation, value.Pos, "%s cannot be the limit on %s", value, field.Name).Detail("%s", hint)
		}
	}
	return limits
}

// mebibytes returns 0 for anything but an amount.
func mebibytes(amount string) int {
	for unit, size := range map[string]int{"Mi": 1, "Gi": 1 << 10} {
		digits, found := strings.CutSuffix(amount, unit)
		if count, err := strconv.ParseUint(digits, 10, 20); found && err == nil {
			return int(count) * size
		}
	}
	return 0
}

func (p *Profile) checkAttributes() {
	for _, attribute := range textAttributes {
		value := p.Isolation.Get(attribute.name)
		values := value.Entries()
		if value.Is(tree.String) {
			values = []*tree.Node{value}
		}
		for _, value := range values {
			if !attribute.fits(value.Text) {
				p.final.Add(invalidIsolation, value.Pos, "%s is not valid in %s", value, attribute.name).Detail("%s", attribute.hint)
			}
		}
	}
	if version := p.Isolation.Get("client_version"); client.IsVersion(version.Str()) {
		if key, bound := p.brokenBound(version.Text); bound != nil {
			p.final.Add(invalidIsolation, version.Pos, "client %s is outside the policy's %s", version.Text, key).
				Detail("It would refuse to start. Install a release that the policy accepts, such as %s.", bound).See(bound.Pos, "the bound")
		}
	}
	readResources(p.Isolation.Get("resources"), &p.final)
	p.checkProvider()
	// A profile with no targets may be there for its descendants, and an inherited attribute may be for a sibling.
	for _, own := range p.Source.Isolation.Members() {
		if targets := usedBy[own.Name]; targets != nil && len(p.Source.Targets.Entries()) > 0 && !slices.ContainsFunc(targets, p.HasTarget) {
			p.final.Add(isolationUnused, own.At, "none of the profile's targets uses %s", own.Name).Detail("It is for %s.", strings.Join(targets, " and "))
		}
	}
}
