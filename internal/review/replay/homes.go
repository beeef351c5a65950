package replay

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// mostHomes bounds the times that one call is judged again.
const mostHomes = 100

const unknownHome problem = "the verdict depends on the home directory, which the record does not show; ccfleet calls --home adds it"

var (
	// A path is a word, or all that stands between quotes.
	pathForms = []*regexp.Regexp{regexp.MustCompile(`[^\s"'=,;|&()<>]+`), regexp.MustCompile(`[^"']+`)}
	isNoHome  = regexp.MustCompile(`^/(?:private/)?(?:tmp|var/tmp|var/folders|dev|etc|proc|sys)(?:/|$)`).MatchString
)

// possibleHomes returns the directories that could be the home of a record that names none, and that could matter: those that hold
// the project or a path of the call, and are not inside the project. It stops once it has more than mostHomes.
func (t record) possibleHomes(q question) (homes []string) {
	placed := t.cwd != "" || t.project != ""
	// A record that was written by hand has the default home.
	if t.home != "" || !placed && (!t.inSession || strings.Contains(q.call.Subject(), permission.ExamplePlace.Home+"/")) {
		return nil
	}
	add := func(dir string) {
		for ; dir != "/" && len(homes) <= mostHomes && !slices.Contains(homes, dir); dir = path.Dir(dir) {
			if (dir == q.place.Project || !pattern.Within(dir, q.place.Project)) && !isNoHome(dir) {
				homes = append(homes, dir)
			}
		}
	}
	if placed {
		add(q.place.Project)
		add(q.place.Resolve("."))
	}
	for _, form := range pathForms {
		for _, word := range form.FindAllString(q.call.Subject(), -1) {
			if word = t.path(word); len(word) < longestPath && (path.IsAbs(word) || placed && strings.HasPrefix(word, "..")) {
				add(q.place.Resolve(word))
			}
		}
	}
	return homes
}

// longestPath is the limit of Linux.
const longestPath = 4096

// dependsOnHome reports whether a verdict may be another if the home directory is one of the question's possible ones.
func (j *judge) dependsOnHome(q question, verdict permission.Verdict) bool {
	return len(q.homes) > mostHomes || slices.ContainsFunc(q.homes, func(home string) bool {
		q.place.Home = home
		return j.At(q.place).Decide(q.call, q.mode).Verdict != verdict
	})
}
