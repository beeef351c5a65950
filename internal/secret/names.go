package secret

import "strings"

// hint is what a name says about its value.
type hint uint8

const (
	noHint     hint = iota
	describes       // it is about something, as in TOKEN_FILE or Content-Type
	vague           // it may be a credential, as in CACHE_KEY
	telling         // it is one, as in NPM_TOKEN
	password        // it is one, and may be short or a plain word
	headerList      // it is several headers, as in OTEL_EXPORTER_OTLP_HEADERS
)

var (
	// A name takes the strongest hint of its words, unless the last one describes.
	hints = wordTable(map[hint]string{
		describes: "describes", vague: "vague", telling: "telling", password: "password", headerList: "header-list",
	})
	kindsOfKey = wordTable(map[bool]string{true: "kind-of-key"})
)

// hintOf reads the name of a variable, header, option or field, in any case convention.
func hintOf(name string) (strongest hint) {
	var (
		buffer           [24]byte
		last             hint
		afterKind, isPwd = false, name == "PWD"
	)
	for rest := name; rest != ""; {
		var word string
		if word, rest = nextWord(rest); word == "" {
			continue
		}
		lower := append(buffer[:0], word[max(0, len(word)-len(buffer)):]...)
		for i := range lower {
			lower[i] |= 0x20
		}
		switch last = hints[string(lower)]; {
		case string(lower) == "public" || isPwd:
			return describes
		case strongest >= telling && rest == "" && (string(lower) == "id" || string(lower) == "hash"):
			return vague
		case afterKind && string(lower) == "key", last == noHint && (endsIn(lower, "token") || endsIn(lower, "secret")):
			last = telling
		case last == noHint && endsIn(lower, "password"):
			last = password
		case rest != "" && (last == headerList || last >= telling && len(lower) <= len("pass")):
			last = noHint // as in PASS_THROUGH
		}
		strongest, afterKind = max(strongest, last), kindsOfKey[string(lower)]
	}
	if last == describes {
		return describes
	}
	if strongest == describes {
		return noHint
	}
	return strongest
}

// hintOfHelper reads the name of a setting whose command prints a value, such as apiKeyHelper.
func hintOfHelper(name string) hint {
	if printed, isHelper := strings.CutSuffix(name, "Helper"); isHelper {
		return hintOf(printed)
	}
	return noHint
}

func endsIn(word []byte, ending string) bool {
	return len(word) > len(ending) && string(word[len(word)-len(ending):]) == ending
}

// nextWord cuts off the first run of letters, up to a capital that follows a small letter.
func nextWord(name string) (word, rest string) {
	name = name[run(name, func(b byte) bool { return !isLetter(b) }):]
	n := 0
	for n < len(name) && isLetter(name[n]) && (n == 0 || !isUpper(name[n]) || isUpper(name[n-1])) {
		n++
	}
	return name[:n], name[n:]
}
