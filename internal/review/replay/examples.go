package replay

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

const (
	mostExamples   = 3
	longestExample = 160
	mostOutlined   = 4 // commands of one line
)

// A crowd is a number of calls, and the people who made them.
type crowd struct {
	calls int
	users []int // sorted
}

func (c *crowd) add(user int) { c.join(crowd{1, []int{user}}) }

func (c *crowd) join(other crowd) {
	c.calls += other.calls
	for _, user := range other.users {
		if i, known := slices.BinarySearch(c.users, user); !known {
			c.users = slices.Insert(c.users, i, user)
		}
	}
}

// A count is a crowd with a few of its calls, in two forms.
type count struct {
	crowd
	examples, outlines []string
	// looked bounds the search for different examples, since redacting one costs more than judging it.
	looked int
}

// countIn returns the count of a key, and starts one if there is none.
func countIn[Key comparable](counts map[Key]*count, key Key) *count {
	if counts[key] == nil {
		counts[key] = &count{}
	}
	return counts[key]
}

// addExample counts a call that a rule decided.
func (c *count) addExample(call usage.Call, user int, rule string) {
	if c.add(user); c.looked == 100 {
		return
	}
	if c.looked++; len(c.examples) < mostExamples {
		c.examples = addNew(c.examples, example(call), mostExamples)
	}
	c.outlines = addNew(c.outlines, outline(call, rule), mostExamples)
}

// addNew appends an item that the list lacks, unless the list has most items already.
func addNew[T comparable](list []T, item T, most int) []T {
	if len(list) == most || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// example returns a call's first line, for someone who may see the records.
func example(call usage.Call) string {
	subject := call.WithTilde(call.Redacted().Subject())
	if subject == "" {
		return call.Tool
	}
	first, _, more := strings.Cut(strings.TrimSpace(subject), "\n")
	if runes := []rune(first); more || len(runes) > longestExample {
		first = string(runes[:min(len(runes), longestExample)]) + "…"
	}
	return call.Tool + "(" + first + ")"
}

// outline returns what anyone may see of a call: its tool, and its programs with their subcommands.
// People name their own MCP servers, so one is shown only if the rule names it.
func outline(call usage.Call, rule string) string {
	if server, _ := (permission.Call{Tool: call.Tool}).Server(); server != "" && !strings.HasPrefix(rule+"__", "mcp__"+server+"__") {
		return "mcp__…"
	}
	if !guard.Judges(call.Tool) {
		return call.Tool
	}
	var commands []string
	if call.Tool == "PowerShell" {
		commands = []string{outlineCommand(strings.Fields(call.Subject()))}
	} else if file, err := shell.Parse(call.Subject()); err == nil {
		syntax.Walk(file, func(node syntax.Node) bool {
			if command, is := node.(*syntax.CallExpr); is && len(command.Args) > 0 {
				commands = addNew(commands, outlineCommand(lists.Map(command.Args, (*syntax.Word).Lit)), mostOutlined)
			}
			_, isWord := node.(*syntax.Word) // a command inside a word is part of an argument
			return !isWord
		})
	}
	if len(commands) == 0 {
		return call.Tool
	}
	return call.Tool + "(" + strings.Join(commands, "; ") + ")"
}

// isProgram matches the bare name of a program or a cmdlet. A path, a variable or a pasted credential is none.
var isProgram = regexp.MustCompile(`^(?:[a-z][a-z-]{0,23}[0-9]?|[A-Z][a-z]{1,11}-[A-Z][A-Za-z]{1,23})$`).MatchString

// outlineCommand keeps a word after the program only where the table expects a subcommand, and knows that word as one.
func outlineCommand(words []string) string {
	if len(words) == 0 || !isProgram(words[0]) {
		return "…"
	}
	if n, _ := lookup("place", words); n > 0 && n < len(words) {
		words = slices.Concat(words[:1], words[n+1:])
	}
	n := 1
	for n < len(words) && knows("group", strings.Join(words[:n], " ")) && knows("subcommand", words[n]) {
		n++
	}
	return strings.Join(words[:n], " ")
}
