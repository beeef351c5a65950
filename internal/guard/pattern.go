package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// patternTable holds the patterns of one rule. If rule is empty, each row names its own rule in its second column.
type patternTable struct {
	rule string
	*table
}

var (
	generalPatterns = patternTable{"", &table{file: "patterns.tsv"}}
	// families are the rules about what lies beyond the machine's own files, which a container does not shield.
	families = lists.Map([]string{"database", "cloud", "cluster", "volume", "remote", "backup"}, func(name string) patternTable {
		return patternTable{name + "-destroy", &table{file: "families/" + name + ".tsv"}}
	})
)

// storesRow starts the row of a family's table that lists the directories with its data. No program has that name.
const storesRow = "/"

func isFamily(rule string) bool {
	return slices.ContainsFunc(families, func(t patternTable) bool { return t.rule == rule })
}

// commandPattern is a row of a table of patterns, or an organisation's own rule.
type commandPattern struct {
	rule          string
	subcommands   string // separated by commas
	flags, unless []string
	target        string
	own           bool // its words are plain, whatever their characters
}

// patternsOf returns the patterns that name a program.
func (j *judgement) patternsOf(program string) (patterns []commandPattern) {
	for _, t := range append([]patternTable{generalPatterns}, j.families...) {
		for _, row := range t.find(program) {
			rule := t.rule
			if rule == "" {
				rule, row, _ = strings.Cut(row, "\t")
			}
			cell := tsv.Cells(row, 4)
			patterns = append(patterns, commandPattern{rule, cell[0], strings.Fields(cell[1]), strings.Fields(cell[2]), cell[3], false})
		}
	}
	for _, r := range j.own {
		if programName(r.Program) == program {
			patterns = append(patterns, commandPattern{rule: r.Name, subcommands: r.Subcommand, flags: r.Flags, own: true})
		}
	}
	return patterns
}

// fits reports whether the command has one of the subcommands, and one of the flags.
func (p commandPattern) fits(c command) bool {
	if len(p.flags) > 0 && !slices.ContainsFunc(p.flags, c.hasFlag) {
		return false
	}
	if p.own {
		return c.hasSubcommand(strings.Fields(p.subcommands), strings.EqualFold)
	}
	for subcommand := range strings.SplitSeq(strings.TrimPrefix(p.subcommands, "!"), ",") {
		if c.hasSubcommand(strings.Fields(subcommand), fitsWord) {
			return true
		}
	}
	return false
}

func (s *scope) matchPatterns(c command) {
	s.spend(len(s.own))
	if c.dialect == powerShellDialect && strings.HasPrefix(c.name, "remove-") { // what is piped to a cmdlet is its operand
		c.args = slices.Concat(c.args, items(c.stdin))
	}
	harmless := "" // the rule that has found the command harmless; its later and broader rows must not undo that
	for _, p := range s.patternsOf(c.name) {
		if p.rule == harmless || !s.spend(len(c.args)*(1+len(p.flags)+len(p.subcommands))) {
			continue
		}
		exempts := !p.own && strings.HasPrefix(p.subcommands, "!")
		switch {
		case !p.fits(c) || !s.hasTarget(p.target, c.args):
		case exempts || c.onlyExplains() || slices.ContainsFunc(p.unless, c.hasFlag):
			harmless = p.rule
		default:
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
