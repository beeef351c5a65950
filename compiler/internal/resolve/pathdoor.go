package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// negations reports "!" rules that cancel a path rule of the floor. The holder's own
// managed settings are held to this too, or its floor would promise what it does not give.
func (c *floorCheck) negations() {
	for _, list := range []string{"deny", "ask"} {
		key := "permissions." + list
		floor, rules := c.floor.Lookup(key), c.result.Managed.Lookup(key)
		for i, negation := range rules.Entries() {
			if !client.IsNegation(negation.Str()) || c.delegated(addition{key: key}) && c.holder != c.subject {
				continue
			}
			for _, held := range floor.Entries() {
				// The floor may cancel its own rule, and a later repeat of the rule restores it.
				if Cancels(negation.Text, held.Str()) && lastIndex(rules, held.Text) < i && lastIndex(floor, negation.Text) < lastIndex(floor, held.Text) {
					c.violation(negation.Pos, held, key, "%s cancels %s", negation, held)
				}
			}
			if list == "ask" || slices.Contains(c.holder.start().Managed.Lookup(key).Entries(), negation) {
				continue
			}
			for _, p := range ProtectedPaths(c.holder.Source.Protect) {
				if slices.ContainsFunc(p.Rules(), func(rule string) bool { return Cancels(negation.Text, rule) }) {
					c.violation(negation.Pos, p.Entry, key, "%s cancels the protection of %s", negation, p.Entry)
				}
			}
		}
	}
}

// Cancels reports whether a "!" rule can take any path back from an earlier rule. It errs towards true.
func Cancels(negation, rule string) bool {
	tool, spec, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	cancelled, sameTool := strings.CutPrefix(strings.TrimSuffix(negation, ")"), tool+"(!")
	if !sameTool || spec == "" || spec[0] == '!' || strings.HasPrefix(spec, "//") || strings.HasPrefix(spec, "~/") {
		return false
	}
	return pattern.Overlap(ruleGlob(spec), ruleGlob(cancelled))
}

// ruleGlob spells a relative rule pattern as a plain glob. "dir/**" names the directory itself,
// and nothing below a matched directory can be taken back.
func ruleGlob(spec string) string {
	spec = strings.TrimPrefix(spec, "./")
	if name := strings.TrimSuffix(strings.TrimSuffix(spec, "/**"), "/"); name != "" {
		spec = name
	}
	if !strings.Contains(spec, "/") {
		return "**/" + spec
	}
	return spec
}

// reopened returns the floor's denied path that a sandbox allow entry opens again, or nil.
func (c *floorCheck) reopened(a addition) *tree.Node {
	if a.key != "sandbox.filesystem.allowRead" && a.key != "sandbox.filesystem.allow" {
		return nil
	}
	opened := []string{a.value.Str()}
	if paths := a.value.Get("path"); paths != nil {
		opened = append(paths.Strings(), paths.Str())
	}
	reopens := func(denied string) bool {
		return slices.ContainsFunc(opened, func(allowed string) bool { return allowed != "" && sandboxPathsMeet(allowed, denied) })
	}
	for _, denied := range c.floor.Lookup("sandbox.filesystem.denyRead").Entries() {
		if reopens(denied.Str()) {
			return denied
		}
	}
	for _, p := range ProtectedPaths(c.holder.Source.Protect) {
		if (p.Read || a.key == "sandbox.filesystem.allow") && reopens(p.SandboxPath()) {
			return p.Entry
		}
	}
	return nil
}

var (
	homes = []string{"/home/*", "/Users/*", "/root"}
	// No project lives below these, so opening them cannot open a project's files.
	systemDirectories = []string{"/etc", "/usr", "/bin", "/sbin", "/lib", "/nix", "/opt", "/var", "/Library", "/System", "/Applications"}
)

// sandboxPathsMeet reports whether two of the sandbox's paths may be the same, or one inside the other,
// on any machine.
func sandboxPathsMeet(allowed, denied string) bool {
	allowedPlaces, deniedPlaces := places(allowed), places(denied)
	for _, a := range allowedPlaces {
		for _, d := range deniedPlaces {
			if pathsMeet(a, d) {
				return true
			}
		}
	}
	return false
}

func pathsMeet(allowed, denied string) bool {
	switch {
	case strings.HasPrefix(allowed, ".."):
		return true
	case path.IsAbs(allowed) == path.IsAbs(denied):
		return pattern.Overlap(strings.TrimPrefix(allowed+"/**", "./"), strings.TrimPrefix(denied+"/**", "./"))
	case path.IsAbs(allowed):
		return !strings.Contains(allowed, "/.") && !slices.ContainsFunc(systemDirectories, func(dir string) bool { return pattern.Within(allowed, dir) }) ||
			pattern.Overlap(path.Base(allowed), path.Base(denied))
	}
	return false
}

// places returns the clean spellings of a sandbox path, one for each place where home can be.
func places(sandboxPath string) []string {
	rest, underHome := strings.CutPrefix(sandboxPath+"/", "~/")
	if !underHome {
		return []string{path.Clean(sandboxPath)}
	}
	var all []string
	for _, home := range homes {
		all = append(all, path.Join(home, rest))
	}
	return all
}
