package scaffold

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/text"
)

//go:embed templates
var templates embed.FS

// part is a file of a repository.
type part struct {
	template, path string
	// rivals are the names under which a repository may have such a file of its own, which then stays as it is.
	rivals []string
	// aside is where the text goes in that case. Without one, the text is left to the person.
	aside string
}

var (
	ignored = part{template: "gitignore", path: ".gitignore", rivals: []string{".gitignore"}}
	parts   = map[string][]part{
		"github": {
			ignored,
			{template: "github-owners", path: ".github/CODEOWNERS", rivals: []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}},
			{template: "github-review.yml", path: ".github/workflows/policy-review.yml"},
			{template: "github-expiry.yml", path: ".github/workflows/policy-expiry.yml"},
			{template: "github-release.yml", path: ".github/workflows/policy-release.yml"},
		},
		"gitlab": {
			ignored,
			{template: "gitlab-owners", path: "CODEOWNERS", rivals: []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}},
			{template: "gitlab.yml", path: ".gitlab-ci.yml", rivals: []string{".gitlab-ci.yml"}, aside: ".gitlab/policy.yml"},
		},
	}
)

// Repository returns the files that a service, "github" or "gitlab", needs for the policy in dir, and what a person must add to
// files that are there already. release is the version of ccfleet.
func Repository(service, dir, release string) (files []text.File, steps []string, err error) {
	top, inside, err := topOf(dir)
	if err != nil {
		return nil, nil, err
	}
	fill := filler(inside, release)
	for _, p := range parts[service] {
		template, _ := templates.ReadFile("templates/" + p.template) // it is embedded
		content := fill.Replace(string(template))
		addition := content
		if i := slices.IndexFunc(p.rivals, func(name string) bool { return exists(filepath.Join(top, name)) }); i >= 0 {
			if p.path = p.aside; p.aside != "" {
				addition = "include:\n  - local: " + p.aside + "\n"
			}
			steps = append(steps, fmt.Sprintf("%s is yours, and was not changed. Add to it:\n%s", filepath.Join(top, p.rivals[i]), addition))
		}
		if p.path != "" {
			files = append(files, text.File{Path: filepath.Join(top, p.path), Data: []byte(content)})
		}
	}
	return files, steps, nil
}

// topOf returns where the repository's files go, and dir's path from there. A service reads them only at the top of a checkout.
// Outside any checkout they go beside dir, or into it if it is the working directory.
func topOf(dir string) (top, inside string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	if here, err = filepath.EvalSymlinks(here); !filepath.IsAbs(dir) {
		dir = filepath.Join(here, dir)
	}
	for top = filepath.Clean(dir); !exists(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			if top = filepath.Clean(dir); top != here {
				top = filepath.Dir(top)
			}
			break
		}
	}
	inside, _ = filepath.Rel(top, dir) // one lies in the other
	shown, _ := filepath.Rel(here, top)
	return cmp.Or(shown, top), filepath.ToSlash(inside), err
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// filler writes the directory's name as each kind of file needs it, so that it stays a name whatever it holds.
func filler(dir, release string) *strings.Replacer {
	// Neither service can escape every sign in a pattern of code owners, so "?" stands for one.
	pattern := "/" + regexp.MustCompile(`[^\pL\pN\pM ./_-]`).ReplaceAllString(dir, "?") + "/"
	if dir == "." {
		pattern = "*"
	} else if dir == "-" || strings.HasPrefix(dir, "git:") { // ccfleet would read a stream or a revision
		dir = "./" + dir
	}
	ignore := "/dist/"
	if strings.HasPrefix(dir+"/", "dist/") {
		ignore = "# dist/ holds the policy, so give compile another -o."
	}
	return strings.NewReplacer(
		"@INPUT@", strconv.Quote(strings.ReplaceAll(dir, "${{", "${{ '${{' }}")),
		"@ASSIGNMENT@", strconv.Quote("policy="+dist.ShellWord(dir)),
		"@PATTERN@", strings.ReplaceAll(pattern, " ", `\ `),
		"@IGNORE@", ignore,
		"@RELEASE@", cmp.Or(regexp.MustCompile(`^v[\d.]+$`).FindString(release), "main"),
	)
}
