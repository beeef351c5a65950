package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/compiler/internal/explain"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Explanation is an answer, with the fields that `explain --format json` prints.
// It has no reasons if a fault, among its Diagnostics, left nothing to ask.
type Explanation = explain.Explanation

// Question asks about one call, or one key.
type Question struct {
	// Call is written as in a test: Bash(git push), Read(.env) or Tool({"json": "input"}).
	Call string
	// Key is a dotted settings key, given instead of Call.
	Key string
	// Mode is a permission mode; if it is empty, the settings choose.
	Mode string
	// With names the snippets of a profile that count: "user", "project".
	With []string
	// Home and Cwd are absolute and slash-separated; the defaults are /home/dev and its project.
	Home, Cwd string
	// IsLink, if set, tells whether a path leads through a symbolic link, whose verdict is unknown.
	IsLink func(path string) bool
}

// Explain answers a question about a profile, whether or not that passes its checks and tests.
func Explain(sources []Source, profile string, q Question) (Explanation, error) {
	fleet := resolve.Resolve(syntax.Parse(sources), Options{}.Today)
	p := fleet.Profile(profile)
	if p == nil {
		_, faults, err := selectProfiles(fleet, []string{profile})
		return Explanation{Diagnostics: faults.Merged()}, err
	}
	if !p.Resolved {
		return Explanation{Diagnostics: p.Faults().Merged()}, nil
	}
	var with []client.Scope
	for _, name := range q.With {
		if with = append(with, client.Scope(name)); !slices.Contains(resolve.Snippets, client.Scope(name)) {
			return Explanation{}, fmt.Errorf("there is no snippet %q; name user or project", name)
		}
	}
	if q.Key != "" && with == nil {
		with = resolve.Snippets
	}
	return q.answer(p.Layers(with...), p.MCP)
}

// ExplainSettings answers a question about the files that one client reads together.
// Like the client, it leaves out a file that a fault voids.
func ExplainSettings(files []SettingsFile, q Question) (Explanation, error) {
	var loaded []SettingsFile
	var voiding diag.List
	for _, file := range files {
		stack, faults, err := readStack([]SettingsFile{file})
		if err != nil {
			return Explanation{}, err
		}
		faults = slices.DeleteFunc(faults, func(d Diagnostic) bool { return len(stack) > 0 && d.Check != settingsfile.InvalidJSON.Name })
		if len(faults) > 0 && file.Scope == string(client.Managed) {
			return Explanation{Diagnostics: faults.Merged()}, nil
		}
		if len(stack) > 0 {
			faults = append(faults, check.Voiding(stack[0])...)
		}
		if voiding = append(voiding, faults...); len(faults) == 0 {
			loaded = append(loaded, file)
		}
	}
	stack, _, _ := readStack(loaded) // each has been read
	answer, err := q.answer(stack, nil)
	if len(voiding) > 0 {
		answer.Diagnostics = voiding.Merged()
	}
	return answer, err
}

func (q Question) answer(stack client.Stack, servers *tree.Node) (Explanation, error) {
	if (q.Call == "") == (q.Key == "") {
		return Explanation{}, errors.New("ask about one call, such as 'Bash(git push)', or one key")
	}
	if q.Key != "" {
		return explain.Key(stack, q.Key)
	}
	call, err := permission.ParseCall(q.Call)
	if err != nil {
		return Explanation{}, err
	}
	var mode permission.Mode
	if q.Mode != "" {
		if mode, err = permission.ParseMode(q.Mode); err != nil {
			return Explanation{}, err
		}
	}
	home := path.Clean(cmp.Or(q.Home, permission.ExamplePlace.Home))
	place := permission.Place{Home: home, Project: path.Clean(cmp.Or(q.Cwd, home+"/project"))}
	if !path.IsAbs(place.Home) || !path.IsAbs(place.Project) {
		return Explanation{}, fmt.Errorf("home (%s) and the working directory (%s) must start with a slash", place.Home, place.Project)
	}
	policy := permission.New(place, stack...)
	policy.IsLink, policy.Servers = q.IsLink, servers
	return explain.Call(policy, call, mode), nil
}
