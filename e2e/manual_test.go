//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	// An HCL block starts with the name of its file, and says if it belongs inside that file's last block.
	fileComment = regexp.MustCompile(`^# (\S+\.hcl)(, inside .*)?\n`)
	prompt      = regexp.MustCompile(`(?m)^\$ `)
	errorLine   = regexp.MustCompile(`(?m)^(error|ccfleet): `)
	nextGuide   = regexp.MustCompile(`(?m)^Next: \[.*\]\((.*)\)`)
)

// A reader follows a page of the manual in a directory of their own, with the programs on the PATH.
type reader struct{ home, dir string }

func newReader(t *testing.T) reader {
	r := reader{t.TempDir(), filepath.Join(t.TempDir(), "policy")}
	must(t, os.Mkdir(r.dir, 0o755))
	writeFile(t, filepath.Join(r.home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n")
	return r
}

func (r reader) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", "exec 2>&1\n"+script)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "HOME=" + r.home}
	return cmd
}

// follow saves the text's HCL and runs its commands. Those of an sh block must succeed, and those of a console block
// must print what it shows, where "..." stands for any text but an error. A shell block needs a real fleet, and is not run.
func (r reader) follow(t *testing.T, text string) {
	t.Helper()
	commands := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
		switch language, body := block[1], block[2]; language {
		case "hcl":
			r.save(t, body)
		case "sh":
			commands++
			succeed(t, r.command(body))
		case "console":
			for _, step := range prompt.Split(body, -1)[1:] {
				commands++
				script, shown, _ := strings.Cut(step, "\n")
				want := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), `\.\.\.`, ".*") + "$"
				got := run(t, r.command(script)).stdout
				hidesError := errorLine.MatchString(got) && !errorLine.MatchString(shown)
				if hidesError || !regexp.MustCompile(want).MatchString(strings.TrimSpace(got)) {
					t.Errorf("the manual should show:\n$ %s\n%s", script, got)
				}
			}
		}
	}
	if commands == 0 {
		t.Error("no command was found")
	}
}

func (r reader) save(t *testing.T, hcl string) {
	comment := fileComment.FindStringSubmatch(hcl)
	if comment == nil {
		t.Fatalf("this block names no file:\n%s", hcl)
	}
	path := filepath.Join(r.dir, comment[1])
	if comment[2] != "" {
		hcl = strings.TrimSuffix(string(readFile(t, path)), "}\n") + hcl + "}\n"
	}
	writeFile(t, path, hcl)
}

func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	tutorial := string(readFile(t, repository, "docs/tutorial.md"))
	newReader(t).follow(t, tutorial)
	for _, block := range fencedBlock.FindAllStringSubmatch(string(readFile(t, repository, "README.md")), -1) {
		if block[1] == "console" && !strings.Contains(tutorial, block[2]) {
			t.Errorf("the README shows output that the tutorial does not:\n%s", block[2])
		}
	}
}

// One reader follows every guide, by the link at the end of each.
func TestTheGuidesTakeACompanyThroughItsYear(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	must(t, os.Symlink(clientBinary(t), filepath.Join(r.home, "claude-next")))
	// The exception's last day and the day after move with the calendar.
	inDays := func(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	calendar := strings.NewReplacer("2027-03-31", inDays(60), "2027-04-01", inDays(61))
	followed := []string{"engineers.md", "recipes.md"}
	for next := []string{"", "repository.md"}; next != nil && !t.Failed(); {
		guide := calendar.Replace(string(readFile(t, repository, "docs/guides", next[1])))
		t.Log("following", next[1])
		r.follow(t, guide)
		followed = append(followed, next[1])
		next = nextGuide.FindStringSubmatch(guide)
	}
	guides, err := os.ReadDir(filepath.Join(repository, "docs/guides"))
	must(t, err)
	if len(guides) != len(followed) {
		t.Errorf("of %d guides, only these were reached: %v", len(guides), followed)
	}
	succeed(t, r.command("ccfleet fmt && ccfleet validate --strict"))
}

func TestEachRecipeWorksOnTheStarters(t *testing.T) {
	t.Parallel()
	for _, recipe := range strings.Split(string(readFile(t, repository, "docs/guides/recipes.md")), "\n## ")[1:] {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			succeed(t, r.command("ccfleet init && git init -q && git add . && git commit -qm start"))
			writeFile(t, filepath.Join(r.home, "corp-ca.pem"), "-----BEGIN CERTIFICATE-----\n")
			r.follow(t, recipe)
			succeed(t, r.command("ccfleet fmt && ccfleet validate --strict"))
		})
	}
}
