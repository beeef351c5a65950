package permission

import (
	"regexp"
	"slices"
	"strings"
)

var readOnlyFlags = readTable("flags")

// isReadOnly reports whether the client runs the part with no rule.
func isReadOnly(p part) bool {
	words := p.seenByAllowRules()
	if len(words) == 0 || slices.Contains([]string{"nice", "nohup", "stdbuf", "time"}, p.words[0].text) {
		return false
	}
	if words[0].text == "xargs" {
		inner := unwrap("xargs", words)
		longOption := slices.ContainsFunc(words[:len(words)-len(inner)], func(w word) bool { return len(w.text) > 2 && w.text[0] == '-' })
		return len(words) == 1 || len(inner) > 0 && listed("xargs", inner[0].text) && !longOption
	}
	program, all := words[0].text, texts(words)
	if slices.ContainsFunc(words, func(w word) bool {
		return w.glob && !listed("globs", program) || program != "echo" && (w.dynamic || mightExpand(program, w.text))
	}) {
		return false
	}
	switch {
	case listed("exact", strings.Join(all, " ")):
		return true
	case program == "sed":
		return readSed(words).onlyReads
	case listed("any-option", program):
		hasOperand := slices.ContainsFunc(all[1:], func(text string) bool { return !strings.HasPrefix(text, "-") })
		return (program != "cd" || len(all) == 2) && (!hasOperand || !listed("no-operand", program))
	}
	for n := min(len(all), 3); n > 0; n-- {
		if name := strings.Join(all[:n], " "); readOnlyFlags.Defines(name) {
			rest, known := skipOptions(name, all[n:])
			return known && harmlessOperands(name, rest, all)
		}
	}
	return false
}

// mightExpand reports whether the client distrusts an argument, though it was quoted.
func mightExpand(program, text string) bool {
	switch {
	case strings.Contains(text, "`"):
		return true
	case listed("any-option", program) || program == "jq":
		return false
	case program == "printf":
		return strings.Contains(text, "$")
	}
	return strings.Contains(text, "$") || strings.Contains(text, "{") && hasList(text) || isSearch(program) && strings.Contains(text, "\n")
}

func isSearch(command string) bool {
	return command == "rg" || command != "git grep" && strings.HasSuffix(command, "grep")
}

var number = regexp.MustCompile(`^\d+$`)

// skipOptions returns the operands, and whether every option is one that the client knows for the command.
func skipOptions(command string, arguments []string) (rest []string, known bool) {
	flags := readOnlyFlags[command]
	if len(flags) == 1 && flags[0][0] == '@' {
		flags = readOnlyFlags[flags[0][1:]]
	}
	has := func(flag string) bool { return slices.Contains(flags, flag) }
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		name, value, _ := strings.Cut(argument, "=")
		switch {
		case command == "ps" && strings.HasPrefix(value, "-"):
			return nil, false
		case argument == "--":
			return append(rest, arguments[i+1:]...), true
		case len(argument) < 2 || argument[0] != '-':
			rest = append(rest, argument)
		case has(argument) && name == argument, name != argument && has(name+"="): // a known option, with any value attached
		case has(argument+"=") && i+1 < len(arguments):
			i++
		case strings.HasPrefix(command, "git ") && number.MatchString(argument[1:]): // a count, as in git log -5
		case isSearch(command) && has(argument[:2]+"=") && number.MatchString(argument[2:]): // as in grep -A3
		case argument[1] == '-' || strings.ContainsFunc(argument[1:], func(letter rune) bool { return !has("-" + string(letter)) }):
			return nil, false
		}
	}
	return rest, true
}

var jqEnvironment = regexp.MustCompile(`\benv\b|\$ENV\b`)

func harmlessOperands(command string, rest, all []string) bool {
	switch {
	case command == "jq":
		return len(rest) > 0 && !slices.ContainsFunc(rest, jqEnvironment.MatchString)
	case len(rest) == 0:
		return true
	case listed("listing", command):
		return slices.ContainsFunc(all, func(text string) bool { return listed("listing-options", text) })
	case command == "date":
		return strings.HasPrefix(rest[0], "+")
	case command == "ps":
		return !strings.Contains(rest[0], "e")
	case command == "test":
		return len(rest) == 1
	}
	return !listed("no-operand", command)
}

// sedUse says whether a sed command has one of the two forms that the client knows.
type sedUse struct{ onlyReads, substitutes bool }

var (
	sedPrint      = regexp.MustCompile(`^(\d+(,\d+)?)?p(;\s*(\d+(,\d+)?)?p)*$`)
	sedSubstitute = regexp.MustCompile(`^s/(?:[^/\\;]|\\.)*/(?:[^/\\;]|\\.)*/[gpiImM1-9]*$`)
)

func readSed(words []word) sedUse {
	var quiet, inPlace bool
	var rest []string
	for _, text := range texts(words[1:]) {
		switch {
		case text == "-n" || text == "-nE" || text == "-nr":
			quiet = true
		case text == "-i":
			inPlace = true
		case text == "-E" || text == "-r": // they only choose the dialect
		case strings.HasPrefix(text, "-"):
			return sedUse{}
		default:
			rest = append(rest, text)
		}
	}
	if len(rest) == 0 {
		return sedUse{}
	}
	// The client would take a file named like one of sed's commands for one.
	substitutes := !quiet && sedSubstitute.MatchString(rest[0]) && (!inPlace || !slices.Contains(rest[1:], "a"))
	prints, filtersInput := quiet && sedPrint.MatchString(rest[0]), substitutes && len(rest) == 1
	return sedUse{onlyReads: !inPlace && (prints || filtersInput), substitutes: substitutes}
}
