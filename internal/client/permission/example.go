package permission

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

const filler = "example"

// Examples returns a few calls that the rule is meant to match, the plainest first, with
// paths set in place. For a "!" rule they are calls that it exempts. Whether the rule
// decides them depends on the rest of a policy.
func (r *Rule) Examples(place Place) []Call {
	var calls []Call
	add := func(tool string, subjects ...string) {
		for _, subject := range slices.Compact(subjects) {
			calls = append(calls, NewCall(tool, subject))
		}
	}
	switch r.Kind {
	case WholeTool:
		if isMCP(r.Tool) {
			name := r.value.Fill(filler)
			if !strings.Contains(name[len(mcpPrefix):], "__") {
				name += "__" + filler
			}
			add(name, "")
		}
		for _, tool := range Tools() {
			if r.value.Matches(tool) {
				add(tool, sampleSubjects(tool, place)...)
			}
		}
	case Command:
		if r.command.bare != "" {
			add(r.Tool, r.command.bare)
		}
		add(r.Tool, r.command.pieces.Fill(filler), r.command.pieces.Fill("other "+filler))
	case Path:
		file := r.examplePath(place, "")
		add(strings.Replace(r.Tool, "Edit", "Write", 1), file, file+"/"+filler, r.examplePath(place, "sub"))
		if r.path.directoryOnly {
			calls = calls[1:]
		}
	case Domain:
		host := r.Host()
		if host == "*" {
			host = "any.example.org"
		}
		add(r.Tool, "https://"+strings.ReplaceAll(host, "*", filler)+"/")
	case Name:
		add(r.Tool, strings.TrimRight(strings.TrimPrefix(r.Spec, "/"), " :*"))
	case Parameter:
		value := r.value.Fill(filler)
		call := NewCall(r.Tool, sampleSubjects(r.Tool, place)[0]).With(r.Parameter, value)
		if plain := r.value.Fill("0"); json.Valid([]byte(plain)) && !strings.ContainsAny(plain, `"[{n`) {
			call.Input[r.Parameter] = json.RawMessage(plain)
		}
		calls = append(calls, call)
	}
	return slices.DeleteFunc(calls, func(call Call) bool {
		_, err := call.checked()
		return err != nil
	})
}

// sampleSubjects returns main inputs for a tool that differ in how the client treats them.
func sampleSubjects(tool string, place Place) []string {
	switch subjectOf(tool) {
	case "command":
		return []string{"example-tool run", "ls"}
	case "file_path", "path":
		return []string{place.Project + "/example.txt", place.Home + "/elsewhere/example.txt"}
	case "notebook_path":
		return []string{place.Project + "/example.ipynb"}
	case "url":
		return []string{"https://any.example.org/"}
	case "subagent_type":
		return []string{"general-purpose"}
	}
	return []string{filler}
}

// examplePath fills in the pattern, with directory for each "**".
func (r *Rule) examplePath(place Place, directory string) string {
	names := []string{r.base(place)}
	for _, name := range r.path.names {
		if name.text == anyDepth.text {
			names = append(names, directory)
		} else {
			names = append(names, exampleName(r.asWritten(name.text)))
		}
	}
	if r.Anchor == AtRoot && len(names) > 1 && r.path.names[0].text == anyDepth.text && directory == "" {
		names[0] = place.Project
	}
	return path.Join(names...)
}

// asWritten gives a name of the pattern its capitals back.
func (r *Rule) asWritten(lower string) string {
	names := strings.Split(strings.TrimPrefix(r.Spec, "!"), "/")
	return cmp.Or(lists.Find(names, func(name string) bool { return strings.EqualFold(name, lower) }), lower)
}

func exampleName(pattern string) string {
	var name strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '*':
			name.WriteString(filler)
		case c == '?':
			name.WriteByte('x')
		case c == '\\' && i+1 < len(pattern):
			i++
			name.WriteByte(pattern[i])
		case c == '[' && strings.Index(pattern[i:], "]") > 1:
			name.WriteString(strings.Replace(pattern[i+1:i+2], "^", "_", 1))
			i += strings.Index(pattern[i:], "]")
		default:
			name.WriteByte(c)
		}
	}
	return name.String()
}
