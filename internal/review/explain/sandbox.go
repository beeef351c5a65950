package explain

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// obstacles finds what the sandbox keeps from a call that may run. Where it is unsure, it finds nothing.
type obstacles struct {
	*permission.Evaluator
	variables []string
	mode      catalog.Mode
	found     []obstacle
}

type obstacle struct {
	text string
	by   *tree.Node
}

func (e *answer) sandbox(evaluator *permission.Evaluator, call permission.Call) {
	o := obstacles{Evaluator: evaluator, variables: variablesSet(evaluator.View, call.Subject()), mode: catalog.Mode(e.Mode)}
	commands := evaluator.Confined(call)
	if slices.ContainsFunc(commands, loadsScript) || o.isSet("HOME") {
		return
	}
	for _, command := range commands {
		o.command(command)
	}
	for _, found := range o.found {
		e.add("sandbox", found.by, nil, "%s", found.text)
	}
	if len(o.found) > 0 && evaluator.Sandbox().MayLeave() {
		e.add("sandbox", nil, nil, "the model may then ask to run it outside the sandbox")
	}
}

// loadsScript reports whether the command may set any variable for those after it.
func loadsScript(c permission.Confined) bool {
	return len(c.Words) > 0 && slices.Contains([]string{"source", ".", "eval"}, c.Words[0])
}

var assignment = regexp.MustCompile(`(\w+)=`)

// variablesSet returns the names that the settings' env, their start-up hooks or a line may set.
func variablesSet(view *client.View, line string) (names []string) {
	for _, match := range assignment.FindAllStringSubmatch(strings.Join(append(view.ShellSetup(), line), "\n"), -1) {
		names = append(names, match[1])
	}
	for _, variable := range view.Env().Members() {
		if variable.Value.Text != "" {
			names = append(names, variable.Name)
		}
	}
	return names
}

// isSet ignores case, as npm does.
func (o *obstacles) isSet(variable string) bool {
	return slices.ContainsFunc(o.variables, func(name string) bool { return strings.EqualFold(name, variable) })
}

func (o *obstacles) note(by *tree.Node, format string, args ...any) {
	if next := (obstacle{fmt.Sprintf(format, args...), by}); !slices.Contains(o.found, next) {
		o.found = append(o.found, next)
	}
}

func (o *obstacles) command(c permission.Confined) {
	for _, file := range c.Reads {
		o.read(file, "it cannot read "+file)
	}
	for _, file := range c.Writes {
		if o.ReadOnly(file) {
			o.note(o.Sandbox().Switch(), "the sandbox will break it: %s is outside the places where commands may write", file)
		}
	}
	for _, n := range needs {
		if n.holds(c.Words, cmp.Or(o.System(), catalog.Linux), o.isSet) {
			o.need(n, path.Base(c.Words[0]), c.Words[1:])
		}
	}
}

func (o *obstacles) read(file, consequence string) {
	if by, hidden := o.Hidden(file); hidden && by == nil {
		o.note(o.Sandbox().Switch(), "the sandbox will break it: %s, which is hidden by the client's preset of credentials", consequence)
	} else if hidden {
		o.note(by, "the sandbox will break it: %s, which is hidden", consequence)
	}
}

func (o *obstacles) need(n need, program string, arguments []string) {
	switch {
	case n.kind == needsToRead:
		o.read(n.what, fmt.Sprintf("unless it is set up otherwise, %s needs %s", program, n.what))
	case n.kind == needsToWrite && o.ReadOnly(n.what):
		o.note(o.Sandbox().Switch(), "the sandbox will break it: unless it is set up otherwise, %s writes to %s, which is read-only",
			program, n.what)
	case n.kind == needsSocket && o.Sandbox().BlocksSockets():
		o.note(o.Sandbox().Switch(), "the sandbox will break it: %s needs its daemon's Unix socket, and commands reach none", program)
	case n.kind == needsURLs:
		for i, argument := range arguments {
			option, value, attached := strings.Cut(argument, "=")
			if !attached || !strings.HasPrefix(option, "--") {
				option, value = arguments[max(i-1, 0)], argument
			}
			if !slices.Contains(strings.Fields(n.what), option) {
				o.connect(strings.TrimPrefix(value, "git+"))
			}
		}
	}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// connect notes a URL that the sandbox blocks. It skips IP addresses and local names, which may not go through the sandbox's proxy.
func (o *obstacles) connect(address string) {
	target, err := url.Parse(address)
	if err != nil || defaultPorts[target.Scheme] == "" {
		return
	}
	host := target.Hostname()
	if slices.Contains([]string{"", ".local", ".localhost"}, path.Ext(host)) || net.ParseIP(host) != nil {
		return
	}
	list := cmp.Or(o.Sandbox().Reach().Listed, o.Sandbox().Switch())
	switch o.Sandbox().Connection(net.JoinHostPort(host, cmp.Or(target.Port(), defaultPorts[target.Scheme])), o.mode) {
	case client.Refused:
		o.note(cmp.Or(o.Written(catalog.KeyDeniedDomains), list), "the sandbox will break it: %s is a denied host", host)
	case client.Unlisted:
		o.note(list, "the sandbox will break it: %s is not among the allowed hosts, and nobody can approve another", host)
	case client.NeedsApproval:
		o.note(list, "the sandbox will hold it up: %s is not among the allowed hosts, so it needs an approval of its own", host)
	case client.MayConnect:
	}
}
