package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
)

// templates has a tree for each service. A word between at signs is for filler.
//
//go:embed all:templates
var templates embed.FS

// rivals are the names under which a repository may have its own such file, which a new one would replace or hide.
var rivals = map[string][]string{
	".gitignore":         {".gitignore"},
	".gitlab-ci.yml":     {".gitlab-ci.yml"},
	".github/CODEOWNERS": {".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"},
	"CODEOWNERS":         {"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"},
}

// Repository returns the files that a service, "github" or "gitlab", needs for the policy in dir, and what a person must add to
// files that are there already. release is the version of ccfleet.
func Repository(service, dir, release string) (files []text.File, steps []string, err error) {
	top, inside, err := topOf(dir)
	tree, _ := fs.Sub(templates, "templates/"+service) // the name is valid
	for _, template := range filesOf(tree, ".") {
		name, addition := template.Path, filler(inside, release).Replace(string(template.Data))
		file := text.File{Path: path.Join(top, name), Data: []byte(addition)}
		i := slices.IndexFunc(rivals[name], func(rival string) bool { return exists(path.Join(top, rival)) })
		// A pipeline that init wrote earlier stays among the files, so that init refuses to go on.
		if earlier, _ := os.ReadFile(file.Path); i < 0 || name == ".gitlab-ci.yml" && bytes.Contains(earlier, []byte("ccfleet")) {
			files = append(files, file)
			continue
		}
		if name == ".gitlab-ci.yml" {
			files = append(files, text.File{Path: path.Join(top, ".gitlab/policy.yml"), Data: file.Data})
			addition = "include:\n  - local: .gitlab/policy.yml\n"
		}
		steps = append(steps, path.Join(top, rivals[name][i])+" is yours, and was not changed. Add to it:\n"+addition)
	}
	return files, steps, err
}

// topOf returns where the repository's files go, and dir's path from there. A service reads them only at the top of a checkout.
// Outside any checkout they go beside dir, or into it if it is the working directory.
func topOf(dir string) (top, inside string, err error) {
	here, err := os.Getwd()
	here, linkErr := filepath.EvalSymlinks(here)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(here, dir)
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil { // git tracks the files under their real path
		dir = target
	}
	top = filepath.Clean(dir)
	for !exists(filepath.Join(top, ".git")) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	if !exists(filepath.Join(top, ".git")) {
		if top = filepath.Clean(dir); top != here {
			top = filepath.Dir(top)
		}
	}
	inside, _ = filepath.Rel(top, dir) // one lies in the other
	shown, _ := filepath.Rel(here, top)
	return filepath.ToSlash(cmp.Or(shown, top)), filepath.ToSlash(inside), cmp.Or(err, linkErr)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// filler writes the directory's name as each kind of file needs it, so that it stays a name whatever it holds.
func filler(dir, release string) *strings.Replacer {
	// Neither service can escape every sign in a pattern of code owners, so "?" stands for one.
	oddSign := regexp.MustCompile(`[^\pL\pN\pM ./_-]`)
	pattern := "/" + oddSign.ReplaceAllString(dir, "?") + "/"
	if dir == "." {
		pattern = "*"
	} else if dir == "-" || strings.HasPrefix(dir, "git:") { // ccfleet would read a stream or a revision
		dir = "./" + dir
	}
	// compile is run at the top, or beside the policy. A bare dist/ would also hide other projects' files, and a policy's own.
	var ignore []string
	for _, above := range slices.Compact([]string{"/", path.Dir(path.Clean("/" + dir))}) {
		if dist := path.Join(above, "dist") + "/"; strings.HasPrefix("/"+dir+"/", dist) {
			ignore = append(ignore, "# dist/ holds the policy, so give compile another -o.")
		} else {
			ignore = append(ignore, oddSign.ReplaceAllString(dist, "?"))
		}
		ignore = append(ignore, oddSign.ReplaceAllString(path.Join(above, "report.html"), "?"))
	}
	return strings.NewReplacer(
		"@INPUT@", strconv.Quote(strings.ReplaceAll(dir, "${{", "${{ '${{' }}")),
		"@ASSIGNMENT@", strconv.Quote("policy="+shell.Quote(dir)),
		"@PATTERN@", strings.ReplaceAll(pattern, " ", `\ `),
		"@IGNORE@", strings.Join(ignore, "\n"),
		"@RELEASE@", cmp.Or(regexp.MustCompile(`^v[\d.]+$`).FindString(release), "main"),
	)
}
