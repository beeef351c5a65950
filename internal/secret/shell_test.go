package secret

import (
	"os"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/shell"
)

func TestACommandLosesWhatItWritesToFiles(t *testing.T) {
	for command, want := range map[string]string{
		"cat >a <<'EOF'\none\ntwo\nEOF\nls":         "cat >a <<'EOF'\nomitted\nEOF\nls",
		"cat <<-E | tee a\n\tone $x\n\tE":           "cat <<-E | tee a\nomitted\n\tE",
		"git commit -m \"$(cat <<'E'\none\nE\n)\"":  "git commit -m \"$(cat <<'E'\nomitted\nE\n)\"",
		"cat >a <<E\nE":                             "cat >a <<E\nE",
		"cat >a <<E\nnever closed":                  "cat >a <<E",
		"bash <<'E'\nrm -rf x\nE":                   "bash <<'E'\nrm -rf x\nE",
		"echo 'one two' >>a && echo done":           "echo omitted >>a && echo done",
		"{ printf one; echo $(date) two; } >a":      "{ printf omitted; echo $(date) omitted; } >a",
		"echo one | sudo tee a; cat <<<'two' >b":    "echo omitted | sudo tee a; cat <<<omitted >b",
		"echo one 2>/dev/null | grep -n one >found": "echo one 2>/dev/null | grep -n one >found",
	} {
		if got := withoutContent(command); got != want {
			t.Errorf("%q became %q, want %q", command, got, want)
		}
	}
}

// commandsIn reads a command from each line of a file, in which ⏎ is a line's end.
func commandsIn(t testing.TB, name string) []string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	commands := strings.Split(strings.TrimSpace(string(data)), "\n")
	for i := range commands {
		commands[i] = strings.ReplaceAll(commands[i], "⏎", "\n")
	}
	return commands
}

// The credential is a plain word, so only its place can give it away.
func TestACredentialIsLostByItsPlace(t *testing.T) {
	for _, command := range commandsIn(t, "credentials.txt") {
		got := MaskCommand(command)
		_, before := shell.Parse(command)
		_, after := shell.Parse(got)
		if !strings.Contains(command, "walrus") || strings.Contains(got, "walrus") || before == nil && after != nil {
			t.Errorf("%q became %q", command, got)
		}
	}
}

func TestWhatRulesJudgeStays(t *testing.T) {
	for _, command := range commandsIn(t, "no-credentials.txt") {
		if got := MaskCommand(command); got != command {
			t.Errorf("%q became %q", command, got)
		}
	}
	for command, want := range map[string]string{
		"echo a | docker login --password-stdin -u b && git push": "echo omitted | docker login --password-stdin -u omitted && git push",
		"vault login secret-token":                                "vault login omitted",
		"heroku config:set A=b --app=c":                           "heroku config:set A=omitted --app=omitted",
		`psql -c "ALTER USER a PASSWORD 'b'; DROP TABLE c" app`:   `psql -c "ALTER USER a PASSWORD 'omitted'; DROP TABLE c" app`,
		`vault kv put a b="c$(cat ~/.ssh/id)"`:                    `vault kv put omitted omitted"omitted$(cat ~/.ssh/id)"`,
	} {
		if got := MaskCommand(command); got != want {
			t.Errorf("%q became %q, want %q", command, got, want)
		}
	}
}

// Nothing that follows a command keeps its credential from going.
func FuzzMaskCommand(f *testing.F) {
	for _, command := range commandsIn(f, "credentials.txt") {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if got := MaskCommand("vault login narwhal\n" + command); strings.HasPrefix(got, "vault login narwhal") {
			t.Errorf("%q became %q", command, got)
		}
	})
}
