// Command ccfleet-guard is a PreToolUse hook for Claude Code that judges what a shell command does.
package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/ccfleet/ccfleet/internal/guard"
)

const usage = `ccfleet-guard is a PreToolUse hook for Claude Code. It reads the hook event on standard input,
and exits 2 to block the call or 0 to leave it to the permission rules.

Usage:
  ccfleet-guard [--block RULE,...] [--ask RULE,...] [--rule JSON]... [--help-line JSON-STRING]
                [--seal [--repository-env NAME,...] [--excluded JSON-LIST]]
  ccfleet-guard --version

If the flags name no rule, every rule that is on by default blocks. Otherwise only those named count.
With --seal it also refuses work while the repository's settings set variables that are not admitted.
"ccfleet compile" writes the flags from a profile's guard block.

Example:
  echo '{"tool_name":"Bash","tool_input":{"command":"git push -f"}}' | ccfleet-guard

Rules:
`

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if slices.Equal(args, []string{"--version"}) {
		info, _ := debug.ReadBuildInfo()
		fmt.Fprintln(stdout, "ccfleet-guard", cmp.Or(release, info.Main.Version))
		return 0
	}
	if len(args) == 1 && slices.Contains([]string{"-h", "-help", "--help"}, args[0]) {
		printUsage(stdout)
		return 0
	}
	return guard.Serve(args, stdin, stdout, stderr)
}

// release is the version, which the linker sets in a release.
var release string

func printUsage(w io.Writer) {
	fmt.Fprint(w, usage)
	for _, rule := range guard.Builtins() {
		fmt.Fprintf(w, "  %-21s %-4s %s\n", rule.Name, map[bool]string{true: "on", false: "off"}[rule.Default], rule.Example)
	}
}
