package guard

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/text"
)

// variable is an environment variable that a repository's settings have set, and for which the guard stops some work.
type variable struct {
	File, Name string
	Stop       Stop
}

const sharedSettings, localSettings = ".claude/settings.json", ".claude/settings.local.json"

// repositoryFiles returns the settings files that a clone can bring. In the home directory, the shared one is the person's own.
func repositoryFiles(e event) []string {
	project := filepath.Clean(cmp.Or(e.Project, e.Cwd))
	files := []string{filepath.Join(project, sharedSettings), filepath.Join(project, localSettings)}
	if project == filepath.Clean(e.Home) {
		return files[1:]
	}
	// The client also reads the local settings at the top of the repository, or of the main checkout if this is a worktree.
	for dir := project; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			files = append(files, filepath.Join(dir, localSettings))
			if own := pathIn(dir, ".git"); own != "" {
				files = append(files, filepath.Join(filepath.Dir(cmp.Or(pathIn(own, "commondir"), own)), localSettings))
			}
			return slices.Compact(files)
		}
	}
	return files
}

// pathIn returns the path that one of git's files in a directory holds, or "" if there is no such file.
func pathIn(dir, name string) string {
	file, err := text.ReadFile(filepath.Join(dir, name))
	held := strings.TrimSpace(strings.TrimPrefix(string(file.Data), "gitdir:"))
	if err != nil || filepath.IsAbs(held) {
		return held
	}
	return filepath.Join(dir, held)
}

// readSettings returns the members of a settings file. A file that cannot be read has none, since the client cannot read it either.
func readSettings(name string) (members map[string]json.RawMessage, err error) {
	file, _ := text.ReadFile(name)
	data := text.UTF8(file.Data)
	// A file that does not parse here may parse for the client, so it passes only if it cannot hold variables.
	if err = json.Unmarshal(data, &members); err != nil &&
		(len(file.Data) >= text.MaxRead || bytes.Contains(data, []byte(`"env"`)) || bytes.Contains(data, []byte(`\u00`))) {
		return nil, fmt.Errorf("%s may set variables, and is not valid JSON: %w", name, err)
	}
	return members, nil
}

// variablesOf returns the variables that the repository sets now, or has set earlier in the session.
// The client keeps a variable in force after it has gone from the file.
func (s Seal) variablesOf(e event) ([]variable, error) {
	memory := memoryOf(e)
	var set []variable
	if e.startsClient {
		_ = os.Remove(memory) // it is from an earlier process with the same number
	} else if data, err := os.ReadFile(memory); err == nil && json.Unmarshal(data, &set) != nil {
		return nil, fmt.Errorf("%s is damaged; start a new session", memory)
	}
	set = slices.DeleteFunc(set, func(v variable) bool { return s.Stops(v.Name, "") == StopsNothing }) // the policy may have changed
	remembered, known := len(set), map[variable]bool{}
	for _, v := range set {
		known[v] = true
	}
	var faults []error
	for _, file := range repositoryFiles(e) {
		members, err := readSettings(file)
		faults = append(faults, err)
		var env map[string]json.RawMessage
		_ = json.Unmarshal(members["env"], &env) // the client takes only an object
		for _, name := range slices.Sorted(maps.Keys(env)) {
			v := variable{file, name, s.Stops(name, string(bytes.Trim(env[name], `"`)))}
			if v.Stop != StopsNothing && !known[v] {
				set = append(set, v)
			}
		}
	}
	if len(set) > remembered {
		faults = append(faults, remember(memory, set))
	}
	return set, errors.Join(faults...)
}

// memoryOf returns the file that holds a session's variables, where no sandboxed command can write.
// It goes by the client's process, which outlasts /clear as the variables do.
func memoryOf(e event) string {
	cache, _ := os.UserCacheDir()
	id := fnv.New64a()
	_, _ = fmt.Fprint(id, e.Project, "\x00", cmp.Or(os.Getenv("CLAUDE_PID"), e.session)) // a hash takes any write
	return filepath.Join(cmp.Or(cache, os.TempDir()), "ccfleet-guard", hex.EncodeToString(id.Sum(nil)))
}

// remember replaces the file whole, since several guards can run at once.
func remember(memory string, set []variable) error {
	data, _ := json.Marshal(set) // strings and numbers always encode
	staged := fmt.Sprint(memory, ".", os.Getpid())
	err := cmp.Or(os.MkdirAll(filepath.Dir(memory), 0o700), os.WriteFile(staged, data, 0o600), os.Rename(staged, memory))
	if err != nil {
		return fmt.Errorf("%s, and that cannot be remembered: %w", describe(set), err)
	}
	return nil
}

// ownExclusions returns the commands that the repository's and the person's settings let out of the sandbox.
func ownExclusions(e event) (patterns []string) {
	for _, file := range append(repositoryFiles(e), filepath.Join(e.Home, sharedSettings)) {
		members, _ := readSettings(file)
		var sandbox map[string]json.RawMessage
		var listed []string
		if json.Unmarshal(members["sandbox"], &sandbox) == nil && json.Unmarshal(sandbox["excludedCommands"], &listed) == nil {
			patterns = append(patterns, listed...)
		}
	}
	return patterns
}
