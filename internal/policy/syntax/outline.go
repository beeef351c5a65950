package syntax

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/apparentlymart/go-textseg/v15/textseg"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Role is the part that a word plays.
type Role uint8

// The roles. A Key is also the name of an attribute and the type of a block. A Reference is the NAME of local.NAME or file.NAME.
const (
	Key Role = iota
	Label
	Value
	Reference
)

// Place is what surrounds a word.
type Place struct {
	// Term is the innermost block or attribute, or nil if the language has none such. Keys lead down from an attribute's object.
	Term *Term
	Keys []string
}

// Below returns the place of what follows a key that stands at p.
func (p Place) Below(key string) Place {
	switch {
	case p.Term == nil || len(p.Keys) > tree.MaxNesting:
		return Place{}
	case p.Term.Name == "drop" && p.Keys == nil && slices.Contains(p.Term.Values, key): // it names that part of a profile
		p.Term = Language().Blocks["profile"]
	case p.Term.Kind == "attribute":
		return Place{p.Term, append(slices.Clip(p.Keys), key)}
	}
	return Place{Term: slices.Concat(p.Term.Attributes, p.Term.Blocks).Get(key)}
}

// Word is a name, a number or a string, as written.
type Word struct {
	Place
	Role Role
	// Text has no quotes around it. Start is its offset in bytes.
	Text   string
	Start  int
	Quoted bool
	// Names is the kind of thing that the word names, if any. Defines is set where the thing gets that name.
	Names   Referent
	Defines bool
}

// End returns the offset just past the word's text.
func (w Word) End() int { return w.Start + len(w.Text) }

var (
	// HCL's own lexer reads the rest of a file inside out after a string that is not closed. Here such a string ends with its line.
	stringPattern    = regexp.MustCompile(`^"((?:\\.|\$\$|\$\{(?:[^}"\r\n]|"[^"\r\n]*"?)*\}?|[^"\r\n])*)"?`)
	heredocStart     = regexp.MustCompile(`^<<-?([\w-]+)\r?\n`)
	referencePattern = regexp.MustCompile(`(?:^|[^\w.-])(local|file)\.([\pL\w-]*)`)
	interpolation    = regexp.MustCompile(`\$+\{[^}]*`)
)

// token is a word, or else one character.
type token struct {
	Word
	isWord      bool
	startsBlock bool // it is the type of a top-level block, at the start of a line
}

func isInWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.$", r)
}

// tokenize accepts any text, and leaves out spaces and comments.
func tokenize(source string) (tokens []token) {
	for at, length := 0, 0; at < len(source); at += length {
		rest := source[at:]
		t := token{Word: Word{Text: rest[:1], Start: at}}
		switch length = 1; {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r':
			continue
		case rest[0] == '#' || strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			length = len(line)
			continue
		case strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			length = len(rest) - len(after)
			continue
		case rest[0] == '"':
			found := stringPattern.FindStringSubmatch(rest)
			t, length = token{Word: Word{Text: found[1], Start: at + 1, Quoted: true}, isWord: true}, len(found[0])
		case rest[0] == '<' && heredocStart.MatchString(rest):
			marker := heredocStart.FindStringSubmatch(rest)[1]
			length = len(regexp.MustCompile(`^(?s:.*?)(?:\n[ \t]*` + marker + `(?m:\r?$)|$)`).FindString(rest))
			t.Text, t.Quoted, t.isWord = rest[:length], true, true
		default:
			after := strings.TrimLeftFunc(rest, isInWord)
			length = max(1, len(rest)-len(after))
			t.Text, t.isWord = rest[:length], len(after) < len(rest)
			t.startsBlock = (at == 0 || source[at-1] == '\n') && Language().Blocks["top"].Blocks.Get(t.Text) != nil &&
				strings.IndexAny(strings.TrimLeft(after, " "), `"{`) == 0
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// bracket is one that is open. Between braces it also has the key of the current item.
type bracket struct {
	Place
	closer        string
	key           string
	keyed, valued bool // the item has its key, and the sign after it
}

var closers = map[string]string{"{": "}", "[": "]", "(": ")"}

// Outline returns the words of a policy file in order, however unfinished it is. A reference follows the word that holds it.
// It reads JSON too: document is then an attribute that stands for the whole file, and is otherwise nil.
func Outline(source string, document *Term) (words []Word) {
	open, previous := []bracket{{Place: Place{Term: Language().Blocks["top"]}, closer: "}"}}, token{}
	if document != nil {
		open[0] = bracket{Place: Place{Term: document}}
	}
	for _, t := range tokenize(source) {
		if document == nil && t.startsBlock {
			open = []bracket{{Place: open[0].Place, closer: "}"}} // whatever the block before left open
		}
		b := &open[len(open)-1]
		inner := b.Place
		if b.keyed {
			inner = b.Below(b.key)
		}
		switch {
		case t.isWord && b.closer == "}" && !b.keyed:
			b.key, b.keyed = t.Text, true
			words = appendWord(words, t.Word, Key, b.Place)
		case t.isWord && b.keyed && !b.valued:
			words = appendWord(words, t.Word, Label, inner)
		case t.isWord:
			words = appendWord(words, t.Word, Value, inner)
		case t.Text == "=" || t.Text == ":":
			b.valued = true
		case t.Text == "," || t.Text == "\n" && (document == nil || previous.Text != ":"):
			b.keyed, b.valued = false, false
		case closers[t.Text] != "":
			open = append(open, bracket{Place: inner, closer: closers[t.Text]})
		case t.Text == "}" || t.Text == "]" || t.Text == ")":
			for i := len(open) - 1; i > 0 && i >= len(open)-tree.MaxNesting; i-- {
				if open[i].closer == t.Text {
					open = open[:i]
					break
				}
			}
		}
		previous = t
	}
	return words
}

// definers are the blocks whose label gives something its name.
var definers = map[string]Referent{"profile": ToProfile, "fragment": ToFragment, "file": ToFile, "rule": ToGuardRule}

func appendWord(words []Word, w Word, role Role, place Place) []Word {
	switch w.Role, w.Place = role, place; {
	case w.Term == nil:
	case role == Key && w.Term.Name == "locals":
		w.Names, w.Defines = ToLocal, true
	case role == Label && definers[w.Term.Name] != "":
		w.Names, w.Defines = definers[w.Term.Name], true
	case role != Key && len(w.Keys) == 0:
		w.Names = w.Term.Refers
	}
	if words = append(words, w); !strings.Contains(w.Text, "local.") && !strings.Contains(w.Text, "file.") {
		return words
	}
	code := [][]int{{0, len(w.Text)}}
	if w.Quoted {
		code = slices.DeleteFunc(interpolation.FindAllStringIndex(w.Text, -1), func(at []int) bool { return w.Text[at[0]+1] == '$' })
	}
	for _, span := range code {
		piece := w.Text[span[0]:span[1]]
		for _, at := range referencePattern.FindAllStringSubmatchIndex(piece, -1) {
			words = append(words, Word{
				Role: Reference, Names: Referent(piece[at[2]:at[3]]), Text: piece[at[4]:at[5]], Start: w.Start + span[0] + at[4],
			})
		}
	}
	return words
}

// ColumnLength returns the bytes of a text's first column. To HCL, a letter with its accents or a joined emoji is one.
func ColumnLength(text []byte) int {
	length, _, _ := textseg.ScanGraphemeClusters(text, true) // it never fails
	return length
}
