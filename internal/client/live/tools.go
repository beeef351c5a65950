package live

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/client/permission"
)

// onRequest are the tools that the client offers only to some models or sessions, unless --tools names them.
var onRequest = []string{"Glob", "Grep", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"}

// conversations groups calls, by index, into those that can share a client.
func conversations(calls []permission.Call) [][]int {
	var shared, todos []int
	var groups [][]int
	for i, call := range calls {
		switch call.Tool {
		case "EnterPlanMode", "EnterWorktree": // they change how later calls are decided
			groups = append(groups, []int{i})
		case "TodoWrite": // the client has either this or the task tools
			todos = append(todos, i)
		default:
			shared = append(shared, i)
		}
	}
	return slices.DeleteFunc(append(groups, shared, todos), func(group []int) bool { return len(group) == 0 })
}

// offerTools switches on the tools that the calls need. A tool that is missing would look like one that a rule denies.
func offerTools(j *jail.Jail, calls []permission.Call) {
	uses := func(tools ...string) bool {
		return slices.ContainsFunc(calls, func(call permission.Call) bool { return slices.Contains(tools, call.Tool) })
	}
	if uses(onRequest...) {
		j.Args = append(j.Args, "--tools="+strings.Join(permission.Tools(), ","))
	}
	if uses("TodoWrite") {
		j.Env = append(j.Env, "CLAUDE_CODE_ENABLE_TASKS=0")
	}
	if uses("PowerShell") {
		offerPowerShell(j)
	}
}

// parsingPowerShell stands in for pwsh. The client hands PowerShell commands straight to it, and also has it parse
// them. This passes on only the parser's script, which it knows by the options and the encoded start, "trap{exit 1}".
const parsingPowerShell = `#!/bin/sh
case "$3 $4 $5" in
"-NoLogo -EncodedCommand dAByAGEAcAB7AGUAeABpAHQAIAAxAH0A"*)
	DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 exec /opt/powershell/pwsh "$@" ;;
esac
`

func offerPowerShell(j *jail.Jail) {
	j.Programs = map[string][]byte{"/opt/bin/pwsh": []byte(parsingPowerShell)}
	j.Env = append(j.Env, "CLAUDE_CODE_USE_POWERSHELL_TOOL=1", "PATH=/opt/bin:/usr/bin:/bin")
	// The pwsh on PATH is PowerShell's own if its library lies beside it.
	link, missing := exec.LookPath("pwsh")
	program, broken := filepath.EvalSymlinks(link)
	if _, other := os.Stat(program + ".dll"); cmp.Or(missing, broken, other) == nil {
		j.Mounts["/opt/powershell"] = filepath.Dir(program)
	}
}
