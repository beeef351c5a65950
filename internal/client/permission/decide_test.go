package permission

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

func managed(t testing.TB, document string) *Evaluator {
	return NewEvaluator(ExamplePlace, client.ManagedView(catalog.AnySystem, decode(t, document)))
}

func TestWhatIsNotModelledIsUnknown(t *testing.T) {
	evaluator := managed(t, `{"permissions":{"deny":["PowerShell(Stop-Computer *)","CronCreate"],"allow":["PowerShell"]}}`)
	for text, want := range map[string]Verdict{
		"PowerShell(Stop-Computer -Force)": Deny, "PowerShell(& $tool)": Unknown, "CronCreate": Deny, "LSP": Unknown,
		"Bash(" + strings.Repeat("(", 100_000) + ")": Unknown, "Bash(" + strings.Repeat("a", 600_000) + ")": Unknown,
	} {
		call, err := ParseCall(text)
		if got := evaluator.Decide(call, catalog.Default); err != nil || got.Verdict != want {
			t.Errorf("%.40s: %s (%v), want %s", text, got.Verdict, err, want)
		}
	}
}

func TestPatternsBuiltForBacktrackingAreDecided(t *testing.T) {
	evaluator := managed(t, fmt.Sprintf(`{"permissions":{"deny":["Bash(%[1]sb)","Read(%[1]sb)","Read(%[2]sb)","Edit(%[3]sb)"]}}`,
		strings.Repeat("a*", 2000), strings.Repeat("**/a/", 1000), strings.Repeat("[a]*", 1000)))
	for _, call := range []Call{
		NewCall("Bash", strings.Repeat("a", 9000)), NewCall("Write", strings.Repeat("a", 4000)),
		NewCall("Write", strings.Repeat("a/", 2000)),
	} {
		if got := evaluator.Decide(call, catalog.Default).Verdict; got != Ask {
			t.Errorf("%.30s: %s", call, got)
		}
	}
}

// The client matches paths as git does, apart from case and a final "/**".
func TestPathPatternsAgreeWithGit(t *testing.T) {
	files := []string{
		"a", "a.txt", "x/a.txt", "x/y/a.txt", "logs/b", "x/logs/b", "logs/c/d", "keys/k.json", "keys/u/v/k.json", "ab", "x/ab/c",
	}
	for _, patterns := range [][]string{
		{"a.txt"}, {"/a.txt"}, {"x/a.txt"}, {"*.txt", "!x/a.txt"}, {"logs/"}, {"logs/*"}, {"logs/*", "!logs/c"}, {"logs", "!logs/b"},
		{"**/logs/b"}, {"keys/**/*.json"}, {"a?"}, {"[a-c]"}, {"[!a]"}, {"x/*/a.txt"}, {"a*", "!a"}, {"!a.txt", "*.txt"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(strings.Join(patterns, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
			t.Skip("needs git:", err)
		}
		ignored, _ := exec.Command("git", append([]string{"-C", dir, "-c", "core.excludesFile=", "check-ignore"}, files...)...).Output()
		evaluator := managed(t, `{"permissions":{"deny":["Read(`+strings.Join(patterns, `)","Read(`)+`)"]}}`)
		for _, file := range files {
			if got, want := evaluator.Decide(NewCall("Read", file),
				catalog.Default).Verdict == Deny, strings.Contains("\n"+string(ignored), "\n"+file+"\n"); got != want {
				t.Errorf("%q on %s: denied %t, git %t", patterns, file, got, want)
			}
		}
	}
}

func FuzzDecide(f *testing.F) {
	for i, c := range readRecorded(f, "testdata/corners.jsonl") {
		if i%20 == 0 && c.Tool == "Bash" {
			f.Add("Bash(git * push*)", c.String())
		}
	}
	f.Add("Read(!a/**/[b-d]?)", `Edit({"file_path":"~/../a"})`)
	f.Add("WebFetch(domain:*.a)", "WebFetch(https://[::1]:80/)")
	f.Fuzz(func(t *testing.T, rule, text string) {
		call, err := ParseCall(text)
		if err != nil {
			return
		}
		for _, list := range Lists {
			evaluator := managed(t, `{"permissions":{"deny":["Read(.env)"],"blockReadsOutsideWorkingDirectories":true}}`)
			parsed := ParseRule(rule, list)
			evaluator.rules[list] = append(evaluator.rules[list], parsed)
			for _, each := range append(parsed.Examples(ExamplePlace), call) {
				d := evaluator.Decide(each, catalog.AcceptEdits)
				evaluator.Beaten(each, d)
				if evaluator.Respellings(each, d); d.Verdict == "" || d.String() == "" {
					t.Errorf("no verdict or no reason: %+v", d)
				}
			}
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	var deny, allow []string
	for i := range 125 {
		deny = append(deny, fmt.Sprintf(`"Bash(tool%d * --force*)","Read(secrets%[1]d/**)"`, i))
		allow = append(allow, fmt.Sprintf(`"Bash(tool%d run *)","Edit(src%[1]d/**/*.go)"`, i))
	}
	evaluator := managed(b, `{"permissions":{"deny":[`+strings.Join(deny, ",")+`],"allow":[`+strings.Join(allow, ",")+`]}}`)
	for name, call := range map[string]Call{
		"command":  NewCall("Bash", "tool124 run --verbose"),
		"compound": NewCall("Bash", "timeout 60 tool124 run all 2>&1 | tail -5 && cat docs/notes.md"),
		"path":     NewCall("Write", "src124/a/b/c.go"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if evaluator.Decide(call, catalog.Default).Verdict != Allow {
					b.Fatal("not allowed")
				}
			}
		})
	}
}
