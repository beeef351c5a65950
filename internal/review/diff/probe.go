package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
)

// probe says where to look for a change's witness.
type probe struct {
	calls    func() []permission.Call // the plainest first
	snippets bool                     // the verdicts take the snippets in
	mode     catalog.Mode             // the only mode to try, even if one side turns it off; or empty
}

// switchProbe returns the probe for a setting that decides calls by itself, or nil.
func switchProbe(key string) *probe {
	of := func(tool, subject string, mode catalog.Mode) *probe {
		return &probe{mode: mode, calls: func() []permission.Call { return []permission.Call{permission.NewCall(tool, subject)} }}
	}
	const command, outside = "example-tool run", "/home/dev/elsewhere/example.txt"
	switch key {
	case catalog.KeyBypassLock:
		return of("Bash", command, catalog.Bypass)
	case catalog.KeyTopAutoLock, catalog.KeyAutoLock:
		return of("Bash", command, catalog.Auto)
	case catalog.KeySandboxApproves, catalog.KeyRefusePrompts:
		return of("Bash", command, catalog.Default)
	case catalog.KeyBlockReads:
		return of("Read", outside, "")
	case catalog.KeyBlockWrites:
		return of("Write", outside, "")
	}
	return nil
}

func bash(command string) permission.Call { return permission.NewCall("Bash", command) }

// examples returns calls whose verdict may depend on a rule, the plainest first.
func examples(r *permission.Rule) []permission.Call {
	calls := r.Examples(permission.ExamplePlace)
	for _, example := range slices.Clone(calls) {
		switch subject := example.Subject(); {
		case r.Kind == permission.Command && r.Tool == "Bash":
			// With a comment the command no longer counts as read-only, so the rules decide it.
			calls = append(calls, bash(subject+" # comment"), bash("xargs "+subject))
		case r.Kind != permission.Path || strings.ContainsAny(subject, " '\"\\$`;&|<>()#\n"): // no plain command names it
		case r.Tool == "Read":
			calls = append(calls, bash("cat "+subject))
		default:
			calls = append(calls, bash("echo x > "+subject), permission.NewCall("Read", subject))
		}
	}
	return calls
}

// pastRules respells commands in ways that the guard recognises and permission rules do not.
func pastRules(calls []permission.Call) (respelt []permission.Call) {
	for _, call := range calls {
		program, rest, _ := strings.Cut(call.Subject(), " ")
		if option := leadingOptions[program]; option != "" {
			respelt = append(respelt, bash(program+" "+option+" "+rest))
		}
	}
	for _, call := range calls {
		if !strings.Contains(call.Subject(), "'") {
			respelt = append(respelt, bash("sh -c '"+call.Subject()+"'"))
		}
	}
	return respelt
}

// leadingOptions are everyday options that stand before a subcommand.
var leadingOptions = map[string]string{"git": "-C .", "terraform": "-chdir=x", "tofu": "-chdir=x", "kubectl": "-n x"}
