package remedy

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

// The variables in which a person gives read-only tokens. The policy masks them, so commands see false values.
const (
	gitToken = "AGENT_GIT_TOKEN"
	gitBasic = "AGENT_GIT_BASIC" // base64 of user:token, since the sandbox does not look inside Basic authentication
	npmToken = "AGENT_NPM_TOKEN"
)

func describeGit([]string) (string, error) {
	return "git fetch, git push, gh pr create, comment and edit, gh api repos/.../replies and glab mr create " +
		"have the user's credentials, but only on a line with no other command: " +
		"no pipe, git -C, substitution or redirection but 2>&1, and no && but between two of them. " +
		"--body \"$(cat <<'EOF' ...)\" does work. Give a new branch its upstream with git push -u.\n", nil
}

// configure adds settings for git, as git -c would.
func (s *script) configure(settings ...string) {
	s.extend("GIT_CONFIG_PARAMETERS", strings.Join(lists.Map(settings, shell.Quote), " "))
}

// exportGit has git ignore the sandbox's placeholders, on which git add -A and git stash -u fail,
// and keeps a new branch from writing .git/config, which is read-only.
func exportGit(s *script, _ []string) error {
	settings := []string{"branch.autoSetupMerge=false"}
	defer func() { s.configure(settings...) }()
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	if len(mounts) == 0 { // only Linux has that file, and placeholders
		return nil
	}
	top, gitDir, _ := strings.Cut(git("rev-parse", "--show-toplevel", "--absolute-git-dir"), "\n")
	patterns := placeholders(string(mounts), top)
	if gitDir == "" || patterns == "" {
		return nil
	}
	ignores, err := store(os.TempDir(), "git-ignore", ownIgnores()+"\n"+patterns)
	// In any other repository, a file of such a name is a real one.
	config, configErr := store(os.TempDir(), "git-config", fmt.Sprintf("[core]\nexcludesFile = %q\n", ignores))
	if err = cmp.Or(err, configErr); err == nil {
		settings = append(settings, "includeIf.gitdir:"+gitDirPattern(gitDir)+".path="+config)
	}
	return err
}

// gitDirPattern matches a directory in the name of a setting. Git would end that name at a "=", and then refuse every command.
func gitDirPattern(dir string) string {
	return strings.ReplaceAll(ignoreEscapes.Replace(dir), "=", "?")
}

// git returns what a git command prints, which is nothing if it fails.
func git(args ...string) string {
	output, _ := exec.Command("git", args...).Output()
	return strings.TrimSuffix(string(output), "\n")
}

var (
	mountEscapes  = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\134`, `\`)
	ignoreEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
)

// placeholders returns a line of a gitignore file for each device that is mounted in the project.
func placeholders(mounts, project string) (patterns string) {
	for line := range strings.Lines(mounts) {
		const mountPoint = 4
		fields := strings.Fields(line)
		point := mountEscapes.Replace(fields[min(mountPoint, len(fields)-1)])
		if below, inside := strings.CutPrefix(point, project+"/"); inside {
			if info, err := os.Lstat(point); err == nil && info.Mode()&os.ModeCharDevice != 0 {
				patterns += "/" + ignoreEscapes.Replace(below) + "\n"
			}
		}
	}
	return patterns
}

// ownIgnores returns the person's global gitignore file, which ours replaces. Without it, git add -A would stage what they keep out.
func ownIgnores() string {
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
	text, _ := os.ReadFile(cmp.Or(git("config", "--path", "core.excludesFile"), usual))
	return string(text)
}

func describeGitReads([]string) (string, error) {
	if os.Getenv(gitToken) == "" || os.Getenv(gitBasic) == "" {
		return "git pull and gh would work here if the user set " + gitToken + " and " + gitBasic + " before starting the session.\n", nil
	}
	return "Any other command has a read-only token, so git pull, git clone and whatever gh or glab only reads work on any line.\n", nil
}

// exportGitReads hands the masked tokens to the programs that need them, for the git host and the npm mirror alone.
func exportGitReads(s *script, args []string) error {
	site := "https://" + args[0] + "/"
	if basic := os.Getenv(gitBasic); basic != "" {
		rewrite := "url." + site + ".insteadOf="
		s.configure("http."+site+".extraHeader=Authorization: Basic "+basic, rewrite+"git@"+args[0]+":", rewrite+"ssh://git@"+args[0]+"/")
	}
	if token := os.Getenv(gitToken); token != "" {
		for _, name := range []string{"GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"} {
			s.export(name, token)
		}
		s.export("GH_HOST", args[0])
		s.export("GITLAB_HOST", args[0])
		// The person's own directories hold their sign-ins, and are hidden.
		s.export("GH_CONFIG_DIR", filepath.Join(os.TempDir(), "gh"))
		s.export("GLAB_CONFIG_DIR", filepath.Join(os.TempDir(), "glab"))
	}
	if os.Getenv(npmToken) == "" || len(args) < 2 {
		return nil
	}
	npmrc, err := store(os.TempDir(), "npmrc", "//"+args[1]+"/:_authToken=${"+npmToken+"}\n")
	s.export("NPM_CONFIG_USERCONFIG", npmrc)
	return err
}
