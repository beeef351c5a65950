package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// anyWords stands in a subcommand for any number of words.
const anyWords = "**"

var valuedOptions = &table{file: "valued.tsv"}

// valued returns the program's options that are known to take a value.
func (c command) valued() []string {
	name, _, _ := strings.Cut(c.name, ".") // mkfs.ext4
	return strings.Fields(first(valuedOptions.find(name)))
}

// hasSubcommand reports whether the operands start with the wanted words. Most options are not
// known, so a word right after one is tried both as its value and as an operand.
func (c command) hasSubcommand(wanted []string, fits func(arg, word string) bool) bool {
	// reached[n] holds if the arguments so far can be the first n words.
	reached := make([]bool, len(wanted)+1)
	reached[0] = true
	for i := 0; i < len(c.args) && !reached[len(wanted)] && slices.Contains(reached, true); i++ {
		arg := c.args[i]
		mayBeValue := i > 0 && isOption(c.args[i-1]) && !strings.Contains(c.args[i-1], "=")
		if mayBeValue && slices.Contains(c.valued(), c.args[i-1]) {
			continue
		}
		mayBeSkipped := mayBeValue || isOption(arg) || isUnknown(arg) || strings.HasPrefix(arg, "+")
		for n := len(wanted) - 1; n >= 0; n-- {
			next := n
			if wanted[n] == anyWords && n+1 < len(wanted) {
				next++
			}
			if reached[n] && (!isOption(arg) || isOption(wanted[next])) && fits(arg, wanted[next]) {
				reached[next+1] = true
			}
			reached[n] = reached[n] && (mayBeSkipped || next > n) && (arg != "--" || next == n)
		}
	}
	return reached[len(wanted)]
}

// fitsWord reports whether an argument is one that a word of patterns.tsv stands for.
func fitsWord(arg, word string) bool {
	if word == "?" {
		return arg == unknown || arg == downloaded
	}
	list, isList := strings.CutPrefix(word, "@")
	if !isList {
		return fitsGlobs(strings.ToLower(arg), strings.ToLower(word))
	}
	for item := range strings.SplitSeq(strings.ToLower(arg), ",") {
		if listed(list, item[:strings.IndexAny(item+"/", "/.")]) {
			return true
		}
	}
	return false
}

// fitsGlobs reports whether text fits one of the globs, which "|" separates.
func fitsGlobs(text, globs string) bool {
	for glob := range strings.SplitSeq(globs, "|") {
		if fitsGlob(text, glob) {
			return true
		}
	}
	return false
}

// fitsGlob matches a glob whose only wildcard is *, which takes in slashes too. A final \* is a literal star.
func fitsGlob(text, glob string) bool {
	if start, literal := strings.CutSuffix(glob, `\*`); literal {
		return strings.HasSuffix(text, "*") && fitsGlob(text[:len(text)-1], start)
	}
	return pattern.MatchStars(glob, text)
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
		if !c.spells(name, wanted) {
			continue
		}
		_, attached, _ := strings.Cut(arg, wanted[len(wanted)-1:])
		switchedOff := end >= 0 && value == "false"
		isAttached := len(wanted) == len("-a") && attached != ""
		if !needsValue && !switchedOff || needsValue && (fitsGlobs(value, wantedValue) || isAttached && fitsGlobs(attached, wantedValue)) {
			return true
		}
	}
	return false
}

// spells reports whether an argument is a way to write a flag.
func (c command) spells(arg, flag string) bool {
	isCmdlet := c.dialect == powerShellDialect && strings.Contains(c.name, "-") && len(c.valued()) == 0
	switch {
	case !isOption(flag) || !isOption(arg):
		return strings.EqualFold(arg, flag)
	case isCmdlet:
		return strings.HasPrefix(strings.ToLower(flag), strings.ToLower(arg))
	case len(flag) == len("-a"):
		return arg[1] != '-' && strings.Contains(arg, flag[1:]) && strings.Contains(c.letters(arg), flag[1:])
	}
	return strings.EqualFold(strings.TrimLeft(arg, "-"), strings.TrimLeft(flag, "-"))
}

// letters returns the short options in an argument such as -fv, without the value that is attached to the last.
func (c command) letters(arg string) string {
	const longestCluster = len("-abcde") // anything longer is a word
	valued := c.valued()
	for i := 1; i < min(len(arg), longestCluster); i++ {
		if slices.Contains(valued, "-"+arg[i:i+1]) {
			return arg[1 : i+1]
		}
	}
	if len(arg) > longestCluster {
		return ""
	}
	return arg[1:]
}
