// Command ccfleet-guard is a PreToolUse hook for Claude Code that judges what a shell command does.
package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/guard/remedy"
)

//go:embed usage.txt
var usage string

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
	if len(args) > 0 && (args[0] == remedy.HookCommand || args[0] == remedy.ExportsCommand) {
		return remedy.Serve(args[0], args[1:], stdin, stdout, stderr)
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
