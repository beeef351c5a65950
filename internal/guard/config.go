package guard

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// Action is what the guard does with a call. A greater one is stricter.
type Action int

// The actions.
const (
	Pass Action = iota // no objection: the permission rules decide
	Ask
	Block
)

func (a Action) String() string { return [...]string{"pass", "ask", "block"}[a] }

// Config says which rules are on. The zero value has none.
type Config struct {
	Block, Ask []string // names of built-in rules and of Rules
	Rules      []Rule
	Bans       []Ban
	Help       string // the organisation's own line, shown with every refusal
	Seal       Seal
	// Sandboxed is set if commands run in the client's sandbox. Excluded are the patterns of those that run outside it.
	Sandboxed bool
	Excluded  []string
	// Advises is set for the hook on AdviceEvent, which judges nothing.
	Advises bool
}

// Rule is one of an organisation's own rules.
type Rule struct {
	Name       string   `json:"name"`
	Program    string   `json:"program"`
	Subcommand string   `json:"subcommand,omitempty"` // words, separated by spaces
	Flags      []string `json:"flags,omitempty"`      // any one of them; with none listed, no flag is needed
	Reason     string   `json:"reason"`
}

// Default returns the configuration of a guard that is given no flags.
func Default() Config {
	return Config{Block: lists.Filter(BuiltinNames(), func(name string) bool { return builtinNamed(name).Default })}
}

// Action returns what a match of the named rule leads to. Block beats ask.
func (c Config) Action(rule string) Action {
	switch {
	case slices.Contains(c.Block, rule), slices.ContainsFunc(c.Bans, func(b Ban) bool { return b.Rule() == rule }):
		return Block
	case slices.Contains(c.Ask, rule):
		return Ask
	}
	return Pass
}

// ParseArgs reads the hook's arguments. If they name no rule, the default ones block, and so does a --rule that no list names.
// With an error comes the line of help, if that could be read.
func ParseArgs(args []string) (Config, error) {
	var c Config
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, list := range map[string]*[]string{"block": &c.Block, "ask": &c.Ask, "repository-env": &c.Seal.Admitted} {
		flags.Func(name, "", func(names string) error {
			*list = append(*list, strings.Split(names, ",")...)
			return nil
		})
	}
	flags.Func("rule", "", c.addRule)
	flags.Func("help-line", "", func(encoded string) error { return json.Unmarshal([]byte(encoded), &c.Help) })
	flags.BoolVar(&c.Seal.On, "seal", false, "")
	flags.Func("excluded", "", func(encoded string) error { return json.Unmarshal([]byte(encoded), &c.Excluded) })
	flags.BoolVar(&c.Sandboxed, "sandboxed", false, "")
	flags.BoolVar(&c.Advises, "advise", false, "")
	flags.Func("ban", "", func(encoded string) error {
		c.Bans = append(c.Bans, Ban{})
		return decodeWhole(encoded, &c.Bans[len(c.Bans)-1])
	})
	if err := flags.Parse(args); err != nil {
		return Config{Help: c.Help}, err
	}
	if flags.NArg() > 0 || flags.NFlag() == 0 && len(args) > 0 {
		return Config{Help: c.Help}, fmt.Errorf("unexpected argument %q", args[len(args)-max(flags.NArg(), 1)])
	}
	if len(c.Block)+len(c.Ask)+len(c.Rules)+len(c.Bans) == 0 {
		c.Block = Default().Block
	}
	known := BuiltinNames()
	for _, rule := range c.Rules {
		if known = append(known, rule.Name); c.Action(rule.Name) == Pass {
			c.Block = append(c.Block, rule.Name)
		}
	}
	for _, name := range slices.Concat(c.Block, c.Ask) {
		if !slices.Contains(known, name) {
			return Config{Help: c.Help}, fmt.Errorf("there is no rule %q; this release has %s", name, strings.Join(known, ", "))
		}
	}
	return c, nil
}

// decodeWhole refuses a field that only a later release knows, which would otherwise go unenforced.
func decodeWhole[T Rule | Ban](encoded string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && decoder.More() {
		return errors.New("text follows the rule")
	}
	return err
}

func (c *Config) addRule(encoded string) error {
	var rule Rule
	if err := decodeWhole(encoded, &rule); err != nil {
		return err
	}
	if _, problem := rule.Fault(); problem != "" {
		return errors.New(problem)
	}
	if c.ownRule(rule.Name).Name != "" {
		return fmt.Errorf("rule %q is defined twice", rule.Name)
	}
	c.Rules = append(c.Rules, rule)
	return nil
}

// ownRule returns the organisation's rule of that name, or the zero one.
func (c Config) ownRule(name string) Rule {
	return lists.Find(c.Rules, func(rule Rule) bool { return rule.Name == name })
}

// Fault returns the first field that keeps the rule from working and what is wrong with it, or two empty strings.
func (r Rule) Fault() (field, problem string) {
	isPattern := func(word string) bool { return strings.ContainsAny(word, "*?|") }
	switch {
	case r.Name == "" || r.Name[0] == '-' || strings.Trim(r.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return "name", `a rule's name is made of lower-case letters, digits, "-" and "_"`
	case IsBuiltin(r.Name) || r.Name == Unreadable:
		return "name", fmt.Sprintf("%q is the name of a built-in rule", r.Name)
	case programName(r.Program) == "" || strings.ContainsAny(r.Program, `/\`) ||
		strings.ContainsFunc(r.Program, unicode.IsSpace) || isPattern(r.Program):
		return "program", "program is one name, with no directory, argument or wildcard"
	case isPattern(r.Subcommand) || slices.ContainsFunc(strings.Fields(r.Subcommand), isOption):
		return "subcommand", "subcommand is plain words, with no flag or wildcard"
	case strings.TrimSpace(r.Reason) == "":
		return "reason", "the reason is empty"
	}
	for _, name := range r.Flags {
		isFlag := strings.Trim(name, "-/") != "" && (name[0] == '-' || name[0] == '/')
		if !isFlag || strings.ContainsFunc(name, unicode.IsSpace) || isPattern(name) {
			return "flags", fmt.Sprintf(`%q is not one flag, such as "--all", "-A" or "--context=prod"`, name)
		}
	}
	return "", ""
}

// Where the hook's binary is installed. Only root or an administrator can write there.
const (
	UnixPath    = "/opt/ccfleet/bin/ccfleet-guard"
	WindowsPath = `C:\Program Files\ccfleet\ccfleet-guard.exe`
)

// Matcher lists the client's tools that run shell text.
const Matcher = "Bash|PowerShell|Monitor"

// Arg returns the hook's argument that gives a rule its action.
func Arg(action Action, rule string) string { return "--" + action.String() + "=" + rule }

// Arg returns the hook's argument that defines the rule.
func (r Rule) Arg() string { return jsonArg("--rule=", r) }

// HelpArg returns the hook's argument that gives the organisation's line of help.
func HelpArg(line string) string { return jsonArg("--help-line=", line) }

// The hook's arguments that take no value.
const (
	SealArg      = "--seal"      // watch the repository's settings
	SandboxedArg = "--sandboxed" // commands run in the client's sandbox
	AdviseArg    = "--advise"    // the event is an AdviceEvent
)

// AdmittedArg returns the hook's argument that lets a repository set those variables.
func AdmittedArg(names []string) string { return "--repository-env=" + strings.Join(names, ",") }

// ExcludedArg returns the hook's argument that lists the patterns of the commands that run outside the sandbox.
func ExcludedArg(patterns []string) string { return jsonArg("--excluded=", patterns) }

func jsonArg[T Rule | Ban | string | []string](flag string, value T) string {
	encoded, _ := json.Marshal(value) // strings always encode
	// The client replaces placeholders such as ${CLAUDE_PROJECT_DIR} in arguments.
	return flag + strings.ReplaceAll(string(encoded), "$", `\u0024`)
}
