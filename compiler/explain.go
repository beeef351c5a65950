package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/explain"
	"github.com/ccfleet/ccfleet/internal/tree"
)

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
	// Files are a person's own user, project and local settings, which the client reads beside a profile.
	Files []SettingsFile
	// System is "linux", "macos" or "windows". If it is empty, a profile answers for each of its systems, and files for any.
	System string
	// Home and Cwd are absolute and slash-separated; the defaults are /home/dev and its project.
	Home, Cwd string
	// IsLink, if set, tells whether a path leads through a symbolic link, whose verdict is unknown.
	IsLink func(path string) bool
}

// Explain answers a question about a profile, whether or not that passes its checks and tests.
// It asks each of the profile's variants on each of its systems, and folds the answers that agree.
func (p *Policy) Explain(profile string, q Question) (result.Explanation, error) {
	if err := q.check(); err != nil {
		return result.Explanation{}, err
	}
	asked := p.fleet.Profile(profile)
	if asked == nil {
		_, faults, err := selectProfiles(p.fleet, []string{profile})
		return result.Explanation{Diagnostics: faults.Merged()}, err
	}
	var with []catalog.Scope
	for _, name := range q.With {
		if with = append(with, catalog.Scope(name)); !slices.Contains(resolve.Snippets, catalog.Scope(name)) {
			return result.Explanation{}, fmt.Errorf("there is no snippet %q; name user or project", name)
		}
	}
	if q.Key != "" && with == nil {
		with = resolve.Snippets
	}
	if i := slices.IndexFunc(q.Files, isManaged); i >= 0 {
		return result.Explanation{},
			fmt.Errorf("%s is a managed file, and the profile is the managed settings; name only one", q.Files[i].Path)
	}
	own, rejected, err := readParsing(q.Files)
	if err != nil {
		return result.Explanation{}, err
	}
	var answers []result.Explanation
	for _, variant := range asked.Variants() {
		systems := variant.TargetSystems()
		if q.System != "" || len(systems) == 0 {
			systems = []catalog.System{catalog.System(q.System)}
		}
		for _, system := range systems {
			form, here := variant.On(cmp.Or(system, catalog.Linux)), q
			if !form.Resolved {
				return result.Explanation{Diagnostics: form.Faults().Merged()}, nil
			}
			here.System = string(system)
			answer, err := here.asLoaded(slices.Concat(form.Layers(with...), own).Sorted(), form.MCP, p.fleet.Rules, rejected)
			if err != nil {
				return result.Explanation{}, err
			}
			if !variant.Abstract() && !slices.Contains(variant.TargetSystems(), system) {
				answer.Reasons = append(answer.Reasons,
					result.Reason{Kind: "caveat", Text: "no target of the profile is for " + system.Name()})
			}
			answer.For = []result.Form{{Profile: variant.Name, System: here.System}}
			answers = append(answers, answer)
		}
	}
	return foldAnswers(answers), nil
}

// foldAnswers returns the first answer, with those that differ from it as its Others.
func foldAnswers(answers []result.Explanation) result.Explanation {
	var (
		folded []result.Explanation
		faults diag.List
	)
	for _, answer := range answers {
		faults, answer.Diagnostics = append(faults, answer.Diagnostics...), nil
		i := slices.IndexFunc(folded, func(e result.Explanation) bool {
			return e.Verdict == answer.Verdict && e.Mode == answer.Mode && e.Part == answer.Part && e.Advice == answer.Advice &&
				slices.Equal(e.Reasons, answer.Reasons) && slices.Equal(e.Respellings, answer.Respellings)
		})
		if i < 0 {
			folded = append(folded, answer)
		} else {
			folded[i].For = append(folded[i].For, answer.For...)
		}
	}
	first := folded[0]
	if len(folded) > 1 {
		first.Others = folded[1:]
	}
	if len(faults) > 0 {
		first.Diagnostics = faults.Merged()
	}
	return first
}

// ExplainSettings answers a question about the files that one client reads together.
// Like the client, it leaves out a file that a fault voids and a value that is dropped. The diagnostics name each.
func ExplainSettings(files []SettingsFile, q Question) (result.Explanation, error) {
	files = slices.Concat(files, q.Files)
	stack, rejected, err := readParsing(files)
	if err = cmp.Or(err, q.check()); err != nil {
		return result.Explanation{}, err
	}
	if slices.ContainsFunc(rejected, func(d result.Diagnostic) bool {
		return slices.ContainsFunc(files, func(file SettingsFile) bool { return isManaged(file) && file.Path == d.File })
	}) {
		return result.Explanation{Diagnostics: rejected.Merged()}, nil
	}
	return q.asLoaded(stack.Sorted(), nil, nil, rejected)
}

func isManaged(file SettingsFile) bool { return file.Scope == string(catalog.Managed) }

// readParsing returns the files that the client can parse, and why it cannot parse the others.
func readParsing(files []SettingsFile) (parsed client.Stack, rejected diag.List, err error) {
	for _, file := range files {
		stack, faults, err := readStack([]SettingsFile{file})
		if err != nil {
			return nil, nil, err
		}
		faults = slices.DeleteFunc(faults, func(d result.Diagnostic) bool {
			return len(stack) > 0 && d.Check != settingsfile.InvalidJSON.Name
		})
		if rejected = append(rejected, faults...); len(faults) == 0 {
			parsed = append(parsed, stack...)
		}
	}
	return parsed, rejected, nil
}

// asLoaded answers from what the client keeps of a stack. The answer's diagnostics are those in lost, and what the client drops.
func (q Question) asLoaded(stack client.Stack, mcp *tree.Node, rules *permission.Cache, lost diag.List) (result.Explanation, error) {
	answer, err := q.answer(stack.Loaded(), mcp, rules)
	if lost = append(lost, check.Losses(stack)...); len(lost) > 0 {
		answer.Diagnostics = lost.Merged()
	}
	return answer, err
}

func (q Question) check() error {
	if (q.Call == "") == (q.Key == "") {
		return errors.New("ask about one call, such as 'Bash(git push)', or one key")
	}
	if q.System != "" && !slices.Contains(catalog.Systems, catalog.System(q.System)) {
		return fmt.Errorf("there is no system %q; name linux, macos or windows", q.System)
	}
	return nil
}

func (q Question) answer(stack client.Stack, servers *tree.Node, rules *permission.Cache) (result.Explanation, error) {
	if q.Key != "" {
		return explain.Key(stack, q.Key)
	}
	call, err := permission.ParseCall(q.Call)
	if err != nil {
		return result.Explanation{}, err
	}
	var mode catalog.Mode
	if q.Mode != "" {
		if mode, err = catalog.ParseMode(q.Mode); err != nil {
			return result.Explanation{}, err
		}
	}
	home := path.Clean(cmp.Or(q.Home, permission.ExamplePlace.Home))
	place := permission.Place{Home: home, Project: path.Clean(cmp.Or(q.Cwd, home+"/project"))}
	if !path.IsAbs(place.Home) || !path.IsAbs(place.Project) {
		return result.Explanation{},
			fmt.Errorf("home (%s) and the working directory (%s) must start with a slash", place.Home, place.Project)
	}
	evaluator := rules.Evaluator(place, client.NewView(catalog.System(q.System), stack, servers))
	evaluator.IsLink = q.IsLink
	return explain.Call(evaluator, call, mode), nil
}
