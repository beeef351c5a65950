package replay

import (
	_ "embed"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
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

// longestEntry is the most words in an entry of the table.
const longestEntry = 4

// lookup finds the longest entry of a kind that the words start with, and returns its number of words and its remark.
func lookup(kind string, words []string) (length int, remark string) {
	for n := min(len(words), longestEntry); n > 0; n-- {
		// A project's own copy of a tool, as in node_modules/.bin/jest, is that tool.
		entry := append([]string{path.Base(words[0])}, words[1:n]...)
		if remark, found := known[kind][strings.Join(entry, " ")]; found {
			return n, remark
		}
		for i := 1; i < n; i++ {
			named := slices.Replace(slices.Clone(entry), i, i+1, "NAME")
			if remark, found := known[kind][strings.Join(named, " ")]; found && isName(words[i]) && !isRisky(words[i]) {
				return n, remark
			}
		}
	}
	return 0, ""
}

var (
	isName    = regexp.MustCompile(`^[a-z][a-z0-9:_-]{0,39}$`).MatchString
	isPlain   = regexp.MustCompile(`^[\w.@+-][\w./:=,@+-]*$`).MatchString
	isHost    = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`).MatchString
	nameParts = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
)

func isRisky(word string) bool {
	return slices.ContainsFunc(nameParts.FindAllString(word, -1), func(part string) bool {
		_, risky := known["risky"][strings.ToLower(part)]
		return risky
	})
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

// A candidate is a rule that could be suggested.
type candidate struct {
	rule, alsoAllows string
	// spelt is set if the rule is for one exact command.
	spelt bool
}

// candidatesFor returns the rules that would approve a simple command and are safe to offer, the wider first.
func candidatesFor(tool string, words []string) (all []candidate) {
	if !isPlain(words[0]) || strings.Contains(words[0], "=") || strings.Contains(words[0], "..") {
		return nil
	}
	n, remark := safePrefix(words)
	if n > 0 && secret.Find(strings.Join(words[:n], " ")) == nil {
		all = append(all, candidate{rule: tool + "(" + strings.Join(words[:n], " ") + " *)", alsoAllows: remark})
	}
	if command := strings.Join(words, " "); canSpell(tool, words, n) && secret.Mask(command) == command {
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
	inner := words[skipped:]
	if n, _ := lookup("place", words); n > 0 && n+1 < len(words) && isPlain(strings.TrimPrefix(words[n], "/")) {
		skipped, inner = n, append([]string{path.Base(words[0])}, words[n+1:]...)
	}
	// After a runner such as npx, a name with a slash could be anybody's package.
	if skipped == 0 || len(inner) == 0 || !isName(inner[0]) {
		return 0, ""
	}
	if length, remark = safePrefix(inner); length == 0 {
		return 0, ""
	}
	return skipped + length, remark
}

var builtIn = guard.Default()

// canSpell reports whether a command is safe to suggest as an exact rule. safe is the length of its known safe prefix, or 0.
func canSpell(tool string, words []string, safe int) bool {
	const mostWords = 8
	personal := func(word string) bool {
		return !isPlain(word) || strings.Contains(word, "=/") || strings.Contains(word, "://")
	}
	if len(words) > mostWords || slices.ContainsFunc(words, personal) {
		return false
	}
	if whole, _ := lookup("exact", words); safe > 0 || whole == len(words) {
		return true
	}
	program := strings.TrimRight(strings.TrimSuffix(strings.ToLower(path.Base(words[0])), ".exe"), "0123456789.")
	task, _ := lookup("task", words)
	if _, never := known["never"][program]; never && task == 0 || program == "" || slices.ContainsFunc(words[task:], isRisky) {
		return false
	}
	// A short option may force, delete or run code, and has no word that isRisky could test.
	if slices.ContainsFunc(words, func(w string) bool { return len(w) < 5 && w[0] == '-' && strings.ContainsAny(w, "cdDefy") }) {
		return false
	}
	place := permission.ExamplePlace
	call := guard.Call{Tool: tool, Command: strings.Join(words, " "), Cwd: place.Project, Home: place.Home}
	return builtIn.Judge(call).Action == guard.Pass
}

// candidateFor returns the rule for a call that is no shell command, if one is safe to offer.
func candidateFor(call permission.Call) []candidate {
	switch server, tool := call.Server(); {
	case server != "" && isPlain(call.Tool) && !isRisky(tool):
		return []candidate{{rule: call.Tool, alsoAllows: "any arguments to this tool, whose server decides what it does"}}
	case call.Tool == "WebSearch":
		return []candidate{{rule: call.Tool, alsoAllows: "any query, which can carry what the agent has read"}}
	case call.Tool == "WebFetch" && isHost(call.Host()) && net.ParseIP(call.Host()) == nil:
		const remark = "any URL on that host, which can carry what the agent has read. Sandboxed commands may reach the host too"
		return []candidate{{rule: "WebFetch(domain:" + call.Host() + ")", alsoAllows: remark}}
	}
	return nil
}
