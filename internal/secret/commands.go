package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// role is what a word of a command says about the command's arguments.
type role uint8

const (
	signsIn  role = 1 << iota // a credential may follow
	names                     // it names a store of secrets, and a credential may follow if the command also writes
	writes                    // it says that the command writes
	harmless                  // it is a subcommand, and no credential
)

var roles = wordTable(map[role]string{
	signsIn: "signs-in", names: "store", writes: "writes", names | writes: "store-or-writes", harmless: "harmless",
})

var (
	isCommandWord = regexp.MustCompile(`^(?:[A-Za-z][\w.:-]*|--login)$`).MatchString
	letters       = regexp.MustCompile(`[a-z0-9]+`)
)

func rolesOf(word string) (all []role) {
	if isCommandWord(word) {
		for _, part := range letters.FindAllString(strings.ToLower(word), -1) {
			if strings.Contains(part, "passw") || part == "passphrase" {
				part = "login"
			}
			all = append(all, roles[part])
		}
	}
	return all
}

// isSubcommand reports whether a word is made of known ones, as print-access-token is, and starts as no password would.
func isSubcommand(word string) bool {
	parts := strings.Split(word, "-")
	return (roles[parts[0]] != names || word == "token") && !slices.ContainsFunc(parts, func(part string) bool { return roles[part] == 0 })
}

// firstCredential returns the index from which the words of a command that signs in or stores a secret may be credentials, or else -1.
// It goes by the words and not by a list of programs, so that it knows a company's own tools too.
func firstCredential(words []string) int {
	var met role
	for i, word := range words {
		if i == 0 {
			word = path.Base(word)
		}
		for _, r := range rolesOf(word) {
			if r == signsIn || r&names != 0 && met&writes != 0 || r&writes != 0 && met&names != 0 {
				for i++; i < len(words) && isSubcommand(words[i]); {
					i++
				}
				return i
			}
			met |= r
		}
	}
	// "config NAME VALUE" stores any setting.
	if at := slices.Index(words, "config"); at > 0 {
		if name := slices.IndexFunc(words[at+1:], isCommandWord); name >= 0 && at+name+2 < len(words) {
			return at + name + 2
		}
	}
	return -1
}

var mentions = regexp.MustCompile(`(?i:passw|passphrase|token|secret|identified\s)|\bsudo\b.* -\w*S`)

// mentioned reports whether a script that cannot be taken apart speaks of a credential, or may sign in.
func mentioned(script string) bool {
	return mentions.MatchString(script) || firstCredential(unquoted.FindAllString(script, -1)) >= 0
}

// wordSpans returns the runs of a text, from an offset on, that lie between its blanks, quotes and backslashes.
func wordSpans(text string, from int) []Span {
	return lists.Map(unquoted.FindAllStringIndex(text[from:], -1), func(at []int) Span { return Span{from + at[0], from + at[1]} })
}

var (
	// The group is the rest of the statement.
	sqlPassword = regexp.MustCompile(`(?i)(?:\b(?:create|alter|set|grant|insert|update|change|open)\s[^;]*?` +
		`(?:identified\s+(?:by|with|via)\b|(?:passw|secret)\w*)|pragma\s+(?:re)?key|(?:password|\.auth)\()((?:'[^']*'|[^;]|;\S)*)`)
	unquoted = regexp.MustCompile(`[^\s'"\\]+`)
)

// inSQL returns the words that follow PASSWORD or IDENTIFIED BY in each statement of a text, without their quotes, and the
// arguments of a function such as set_password. Dialects and shells quote a password in too many ways to pick it out.
func inSQL(text string) (spans []Span) {
	for _, at := range sqlPassword.FindAllStringSubmatchIndex(text, -1) {
		// Prose has such words too, but no string after them.
		rest := strings.TrimRight(text[at[2]:at[3]], `'"`)
		if strings.ContainsAny(rest, `'"$`) || strings.EqualFold(text[at[2]-3:at[2]], " by") {
			spans = append(spans, wordSpans(text[:at[3]], at[2])...)
		}
	}
	return spans
}
