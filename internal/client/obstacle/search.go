package obstacle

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
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// search finds the obstacles of one call.
type search struct {
	*Model
	*permission.Request
	mode     catalog.Mode
	assigned []string // by the line, once that is needed
	found    []Obstacle
}

// isSet reports whether the settings or the line may set a variable, or a remedy is in force.
func (s *search) isSet(name string) bool {
	upper := strings.ToUpper(name)
	if s.assigned == nil {
		s.assigned = assignedIn(s.Call().Subject())
	}
	return s.set[upper] || slices.Contains(s.assigned, upper)
}

func (s *search) add(o Obstacle) {
	if o.By, o.Text = cmp.Or(o.By, s.Sandbox().Switch()), cmp.Or(o.Text, o.Cause); !slices.Contains(s.found, o) {
		s.found = append(s.found, o)
	}
}

func (s *search) command(c permission.Confined) {
	for _, file := range c.Reads {
		if file = s.PathIn(c.Dir, file); file != "" {
			s.read(file, "a command reads a hidden file", "it cannot read "+file)
		}
	}
	for _, file := range c.Writes {
		s.write(s.PathIn(c.Dir, file), "", "")
	}
	if len(c.Words) < 2 {
		return
	}
	program, arguments := path.Base(c.Words[0]), c.Words[1:]
	for program == "git" && len(arguments) > 2 && (arguments[0] == "-C" || arguments[0] == "-c") {
		if arguments[0] == "-C" {
			c.Dir = s.PathIn(c.Dir, arguments[1])
		}
		arguments = arguments[2:]
	}
	for _, n := range needs()[program] {
		if n.system != catalog.AnySystem && n.system != cmp.Or(s.System(), catalog.Linux) {
			continue
		}
		if what, holds := n.applies(arguments, s.isSet); holds {
			s.need(n, what, program, arguments, c)
		}
	}
}

func (s *search) need(n need, what, program string, arguments []string, c permission.Confined) {
	switch n.kind {
	case needsToRead:
		cause := s.lacking(program, what, c)
		s.read(what, cause, "unless it is set up otherwise, "+cause)
	case needsToWrite:
		s.write(s.PathIn(c.Dir, what), program, n.what)
	case needsToPublish:
		if s.isSet(readOnlyToken) {
			s.add(Obstacle{Cause: program + " changes something on the git host, and in the sandbox its token only reads"})
		}
	case needsRealFiles:
		if c.Dir == s.Place().Project && s.Sandbox().ConfinesFiles() {
			s.add(Obstacle{Cause: "git takes in every file, and fails on the sandbox's placeholders"})
		}
	case needsSocket:
		if cause := s.lacking(program, "its daemon's Unix socket", c); s.Sandbox().BlocksSockets() {
			s.add(Obstacle{Cause: cause, Text: cause + ", and commands reach none"})
		}
	case needsHost:
		s.connect("https://"+what, c)
	case needsURLs:
		for i, argument := range arguments {
			option, value, attached := strings.Cut(argument, "=")
			if !attached || !strings.HasPrefix(option, "--") {
				option, value = arguments[max(i-1, 0)], argument
			}
			if !slices.Contains(strings.Fields(what), option) {
				s.connect(strings.TrimPrefix(value, "git+"), c)
			}
		}
	}
}

// lacking says what a program needs. If the command would leave the sandbox by itself, it blames the rest of the line.
func (s *search) lacking(program, what string, c permission.Confined) string {
	if slices.ContainsFunc(s.Sandbox().Excluded().Entries(), func(excluded *tree.Node) bool {
		return pattern.MatchStars(excluded.Text, strings.Join(c.Words, " ")+" ")
	}) {
		return program + " leaves the sandbox only when it is alone on a plain line, and inside it needs " + what
	}
	return fmt.Sprintf("%s needs %s", program, what)
}

func (s *search) read(file, cause, consequence string) {
	if by, hidden := s.Hidden(file); hidden && by == nil {
		s.add(Obstacle{Cause: cause, Text: consequence + ", which is hidden by the client's preset of credentials"})
	} else if hidden {
		s.add(Obstacle{Cause: cause, Text: consequence + ", which is hidden", By: by})
	}
}

// write notes an absolute path that cannot be written. If a need names it, listed is that need's what.
func (s *search) write(file, program, listed string) {
	if file == "" {
		return
	}
	const outside = " is outside the places where commands may write"
	switch protected := s.Protected(file); {
	case protected != "":
		cause := cmp.Or(program, "a command") + " writes to " + protected
		s.add(Obstacle{Cause: cause, Text: cause + ", which the sandbox always keeps read-only"})
	case s.Unwritable(file) != nil:
		s.add(Obstacle{Cause: "a command writes to a protected path", Text: "it cannot write " + file, By: s.Unwritable(file)})
	case !s.ReadOnly(file):
	case strings.HasPrefix(listed, "~"):
		cause := program + " writes to " + listed
		s.add(Obstacle{Cause: cause, Text: "unless it is set up otherwise, " + cause + ", which is read-only"})
	case pattern.Within(file, "/tmp"):
		s.add(Obstacle{Cause: "a command writes to /tmp, and not to $TMPDIR", Text: file + outside + "; use $TMPDIR"})
	default:
		s.add(Obstacle{Cause: "a command writes outside the project", Text: file + outside})
	}
}

var (
	defaultPorts = map[string]string{"http": "80", "https": "443"}
	ownHost      = regexp.MustCompile(`^(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])([:/]|$)`)
)

// connect notes a URL that the sandbox blocks. It skips other addresses and local names, which may not go through the sandbox's proxy.
func (s *search) connect(address string, c permission.Confined) {
	if ownHost.MatchString(address) && !c.Background && s.System() != catalog.MacOS {
		const cause = "a command calls a server on localhost"
		s.add(Obstacle{Cause: cause, Text: cause + ", and each command line has a localhost of its own"})
	}
	target, err := url.Parse(address)
	if err != nil || defaultPorts[target.Scheme] == "" {
		return
	}
	host := strings.ToLower(target.Hostname())
	if slices.Contains([]string{"", ".local", ".localhost"}, path.Ext(host)) || net.ParseIP(host) != nil || strings.Contains(host, "$") {
		return
	}
	unlisted := Obstacle{Cause: UnlistedHost, Text: host + " is not among the allowed hosts, ", Host: host, By: s.Sandbox().Reach().Listed}
	switch s.Sandbox().Connection(net.JoinHostPort(host, cmp.Or(target.Port(), defaultPorts[target.Scheme])), s.mode) {
	case client.Refused:
		s.add(Obstacle{Cause: "a host is denied", Text: host + " is a denied host", Host: host, By: s.Sandbox().Refusal(host)})
	case client.Unlisted:
		unlisted.Text += "and nobody can approve another"
		s.add(unlisted)
	case client.NeedsApproval:
		if unlisted.Waits = s.mode != catalog.Auto && s.mode != catalog.DontAsk; unlisted.Waits {
			unlisted.Text += "so it needs an approval of its own"
		} else {
			unlisted.Text += "and in " + string(s.mode) + " mode nobody is asked about it"
		}
		s.add(unlisted)
	case client.MayConnect:
	}
}
