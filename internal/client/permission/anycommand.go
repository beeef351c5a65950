package permission

import (
	"slices"
	"strings"
)

// shellTools take any command as their input.
var shellTools = []string{"Bash", "PowerShell", "Monitor"}

// anyCommands can carry whatever command one likes. A rule that admits one of them admits all.
var anyCommands = []string{
	anyText + " " + anyText, "sh -c " + anyText, "bash -c " + anyText, "zsh -c " + anyText, "dash -c " + anyText, "eval " + anyText,
	"/bin/sh -c " + anyText, "/bin/bash -c " + anyText, "pwsh -c " + anyText, "powershell -c " + anyText, "cmd /c " + anyText,
}

// OpensShell returns the tool in which an allow rule admits any command, however the rule spells that. Otherwise it returns "".
func (r *Rule) OpensShell() string {
	for _, tool := range shellTools {
		admits := func(command string) bool {
			return strings.HasPrefix(command, r.command.lead) && r.command.matches(spell(command))
		}
		if r.Kind == WholeTool && r.value.Matches(tool) || r.Kind == Command && r.Tool == tool && slices.ContainsFunc(anyCommands, admits) {
			return tool
		}
	}
	return ""
}
