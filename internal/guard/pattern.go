package guard

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed patterns.tsv
var patternsTable string

// commandPattern is a row of patterns.tsv, or an organisation's own rule.
type commandPattern struct {
	rule          string
	programs      []string
	subcommands   string // separated by commas
	flags, unless []string
	target        string
}

var builtinPatterns = sync.OnceValue(func() []commandPattern {
	var patterns []commandPattern
	for _, row := range rows(patternsTable, 6) {
		patterns = append(patterns, commandPattern{
			row[0], strings.Fields(row[1]), row[2], strings.Fields(row[3]), strings.Fields(row[4]), row[5],
		})
	}
	return patterns
})

func (r Rule) pattern() commandPattern {
	return commandPattern{rule: r.Name, programs: []string{programName(r.Program)}, subcommands: r.Subcommand, flags: r.Flags}
}

func (p commandPattern) covers(program string) bool {
	return slices.ContainsFunc(p.programs, func(name string) bool {
		start, anyEnding := strings.CutSuffix(name, "*")
		return name == program || anyEnding && strings.HasPrefix(program, start)
	})
}

// fits reports whether the command has one of the subcommands, and one of the flags.
func (p commandPattern) fits(c command) bool {
	return slices.ContainsFunc(strings.Split(p.subcommands, ","), c.hasSubcommand) &&
		(len(p.flags) == 0 || slices.ContainsFunc(p.flags, c.hasFlag))
}

func (s *scope) matchPatterns(c command) {
	s.spend(len(s.patterns))
	harmless := "" // under this rule, whose later and broader rows must not undo that
	for _, p := range s.patterns {
		if !p.covers(c.name) || p.rule == harmless || !s.spend(len(c.args)*(1+len(p.flags))) {
			continue
		}
		if c.onlyExplains() || slices.ContainsFunc(p.unless, c.hasFlag) {
			harmless = p.rule
			continue
		}
		if p.fits(c) && s.hasTarget(p.target, c.args) {
			s.report(p.rule)
		}
	}
}

func (s *scope) hasTarget(kind string, args []string) bool {
	return kind == "" || slices.ContainsFunc(args, func(arg string) bool {
		if kind == "drive" {
			return hasDrive(arg) && len(arg) <= len(`C:\`) || arg == unknown+":"
		}
		return s.isDisk(arg) || isUnknown(arg) && strings.Trim(arg, unknown+downloaded+"p0123456789") == ""
	})
}

// hasSubcommand reports whether the operands start with those words. Which options take a value
// is not known, so a word right after an option is passed over if it is not the one wanted.
func (c command) hasSubcommand(subcommand string) bool {
	wanted := strings.Fields(subcommand)
	for i := 0; i < len(c.args) && len(wanted) > 0; i++ {
		switch arg := c.args[i]; {
		case strings.EqualFold(arg, wanted[0]):
			wanted = wanted[1:]
		case isOption(arg) || isUnknown(arg) || strings.HasPrefix(arg, "+"): // no operand, or not known to be one
		case i == 0 || !isOption(c.args[i-1]) || strings.Contains(c.args[i-1], "="):
			return false
		}
	}
	return len(wanted) == 0
}

// hasFlag reports whether a flag is given, and not set to false. One written as name=value needs that value.
func (c command) hasFlag(flag string) bool {
	wanted, wantedValue, needsValue := strings.Cut(flag, "=")
	for i, arg := range c.args {
		if arg == "--" && c.name != "terragrunt" { // which hands the rest to terraform
			break
		}
		name, value := arg, first(c.args[i+1:])
		end := strings.IndexAny(arg, "=:")
		if end >= 0 {
			name, value = arg[:end], arg[end+1:]
		}
		switchedOff := end >= 0 && value == "false"
		if c.spells(name, wanted) && (needsValue && value == wantedValue || !needsValue && !switchedOff) {
			return true
		}
	}
	return false
}

// spells reports whether an argument is a way to write a flag.
func (c command) spells(arg, flag string) bool {
	const longestCluster = len("-abcde")
	isCmdlet := c.dialect == powerShellDialect && strings.Contains(c.name, "-")
	switch {
	case !isOption(flag) || !isOption(arg):
		return strings.EqualFold(arg, flag)
	case isCmdlet:
		return strings.HasPrefix(strings.ToLower(flag), strings.ToLower(arg))
	case len(flag) == len("-a"):
		return arg[1] != '-' && len(arg) <= longestCluster && strings.Contains(arg[1:], flag[1:])
	}
	return strings.EqualFold(strings.TrimLeft(arg, "-"), strings.TrimLeft(flag, "-"))
}
