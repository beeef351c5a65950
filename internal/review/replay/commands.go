package replay

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed commands.tsv
var commandsTable string

// known holds the remarks in commands.tsv, by the kind of row and then by entry.
var known = func() map[string]map[string]string {
	kinds := map[string]map[string]string{}
	for _, cell := range tsv.Rows(commandsTable, 3) {
		if kinds[cell[0]] == nil {
			kinds[cell[0]] = map[string]string{}
		}
		for entry := range strings.SplitSeq(cell[1], ", ") {
			kinds[cell[0]][entry] = cell[2]
		}
	}
	return kinds
}()

func knows(kind, entry string) bool {
	_, found := known[kind][entry]
	return found
}

// longestEntry is the most words in an entry of the table.
const longestEntry = 4

// lookup finds the longest entry of a kind that the words start with, and returns its number of words and its remark.
func lookup(kind string, words []string) (length int, remark string) {
	entry := slices.Clone(words[:min(len(words), longestEntry)])
	if len(entry) > 0 && strings.Contains(entry[0], "/") {
		entry[0] = installed.ReplaceAllString(entry[0], "")
	}
	for n := len(entry); n > 0; n-- {
		entry = entry[:n]
		if remark, found := known[kind][strings.Join(entry, " ")]; found && !slices.Contains(entry, "TASK") {
			return n, remark
		}
		for i := 1; i < n; i++ {
			named := slices.Replace(slices.Clone(entry), i, i+1, "TASK")
			if remark, found := known[kind][strings.Join(named, " ")]; found && isSafeTask(words[i]) {
				return n, remark
			}
		}
	}
	return 0, ""
}

var (
	isName  = regexp.MustCompile(`^[a-z][a-z0-9:_-]{0,39}$`).MatchString
	isPlain = regexp.MustCompile(`^[\w.@+-][\w./:=,@+-]*$`).MatchString
	// installed matches where a package manager puts a project's own copy of a tool.
	installed = regexp.MustCompile(`^(?:\./)?(?:node_modules/\.bin|\.?venv/bin|vendor/bin)/`)
	nameParts = regexp.MustCompile(`[:_-]`)
)

// isSafeTask reports whether a name is that of a known task, with only known words after it, as in test:unit.
func isSafeTask(name string) bool {
	parts := nameParts.Split(name, -1)
	return knows("task", parts[0]) &&
		!slices.ContainsFunc(parts, func(part string) bool { return !knows("task", part) && !knows("qualifier", part) })
}

// subcommands counts the words after a program that choose what it does.
func subcommands(words []string) int {
	if n, _ := lookup("group", words); n > 0 && n < len(words) && isName(words[n]) {
		return n
	} else if n > 0 {
		return n - 1
	}
	return 0
}

// mostWords bounds a rule.
const mostWords = 8

// A candidate is a rule that could be suggested.
type candidate struct {
	rule, alsoAllows string
	// spelt is set if the rule is for one exact command.
	spelt bool
}

// candidatesFor returns the rules that would approve a simple command and that the table knows to be safe, the wider first.
func candidatesFor(tool string, words []string) (all []candidate) {
	n, remark := safePrefix(words[:min(len(words), mostWords)])
	if prefix := strings.Join(words[:n], " "); n > 0 && secret.Mask(prefix) == prefix {
		all = append(all, candidate{rule: tool + "(" + prefix + " *)", alsoAllows: remark})
	}
	personal := func(word string) bool {
		return !isPlain(word) || strings.Contains(word, "=/") || strings.Contains(word, "://")
	}
	if whole, _ := lookup("exact", words); n == 0 && whole < len(words) || len(words) > mostWords || slices.ContainsFunc(words, personal) {
		return all
	}
	if command := strings.Join(words, " "); secret.Mask(command) == command {
		remark = "no other command. What this one does depends on the program and on the project's files, which the agent can edit"
		all = append(all, candidate{tool + "(" + command + ")", remark, true})
	}
	return all
}

// safePrefix returns how many of a command's words may be followed by anything, and what else that allows.
func safePrefix(words []string) (length int, remark string) {
	if length, remark = lookup("prefix", words); length > 0 {
		return length, remark
	}
	skipped, _ := lookup("runner", words)
	if n, _ := lookup("fetcher", words); n > 0 && n < len(words) && knows("package", words[n]) {
		skipped = n
	}
	inner := words[skipped:]
	if n, _ := lookup("place", words); n > 0 && n+1 < len(words) && isPlain(strings.TrimPrefix(words[n], "/")) {
		skipped, inner = n, slices.Concat(words[:1], words[n+1:])
	}
	if skipped == 0 || len(inner) == 0 || !isName(inner[0]) {
		return 0, ""
	}
	if length, remark = safePrefix(inner); length == 0 {
		return 0, ""
	}
	return skipped + length, remark
}

// candidateFor returns the rule for a call that is no shell command, if one is known to be safe.
func candidateFor(call permission.Call) []candidate {
	switch {
	case call.Tool == "WebSearch":
		return []candidate{{rule: call.Tool, alsoAllows: "any query, which can carry what the agent has read"}}
	case call.Tool == "WebFetch" && knows("host", call.Host()):
		const remark = "any URL on that host, which can carry what the agent has read. Sandboxed commands may reach the host too"
		return []candidate{{rule: "WebFetch(domain:" + call.Host() + ")", alsoAllows: remark}}
	}
	return nil
}
