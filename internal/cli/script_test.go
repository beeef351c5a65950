package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite expected output")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ccfleet": func() { os.Exit(Main("")) }})
}

// TestScripts runs testdata/script. There, `exits N COMMAND...` runs a command and requires that exit status,
// `fields` prints the path and type of each field in the JSON that the last command printed, and `guard FILE` writes the real guard.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			released, err := filepath.Abs("testdata/released")
			env.Setenv("RELEASED", released)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "fields": fields, "guard": guard, "replace": replace, "uncomment": uncomment,
		},
	})
}

// realGuard builds the guard, once. Without a digest to go by, verify takes no stand-in.
var realGuard = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "guard")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "guard")
	if output, err := exec.Command("go", "build", "-o", program, "../../cmd/ccfleet-guard").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return os.ReadFile(program)
})

func guard(ts *testscript.TestScript, _ bool, args []string) {
	program, err := realGuard()
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), program, 0o755))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func fields(ts *testscript.TestScript, _ bool, _ []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	found := map[string]bool{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		kind := "null"
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				visit(path+"."+name, field)
			}
			return
		case []any:
			for _, entry := range value {
				visit(path+"[]", entry)
			}
			if len(value) > 0 {
				return
			}
			kind = "empty list"
		case string:
			kind = "string"
		case float64:
			kind = "number"
		case bool:
			kind = "boolean"
		}
		found[path+" "+kind] = true
	}
	visit("", document)
	for _, line := range slices.Sorted(maps.Keys(found)) {
		fmt.Fprintln(ts.Stdout(), line)
	}
}

// replace FILE OLD NEW edits a file, which must have the old text.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
}

// uncomment FILE BLOCK brings a top-level block out of its comment.
func uncomment(ts *testscript.TestScript, _ bool, args []string) {
	block := regexp.MustCompile(`(?ms)^# ` + args[1] + ` \{$.*?^# \}$`).FindString(ts.ReadFile(args[0]))
	replace(ts, false, []string{args[0], cmp.Or(block, "# "+args[1]), regexp.MustCompile(`(?m)^# ?`).ReplaceAllString(block, "")})
}
