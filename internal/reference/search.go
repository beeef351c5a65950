package reference

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// How much a word counts, by where the entry has it, and by how it was reached from the word that was asked for.
const (
	inName, inParents, inSummary  = 3, 2, 1
	bySynonym, bySpelling, asPair = 0.7, 0.5, 0.3
)

// common keeps a word that hardly any entry has from outweighing all the others.
const common = 15

var capital = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z]{2})([A-Z][a-z]{2})`) })

var stemmed parallel.Memo[string, string]

// stems splits a sentence or a name into words, without their endings.
func stems(phrase string) []string {
	words := strings.FieldsFunc(phrase, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		words[i] = stemmed.Get(word, func() string { return english.Stem(word, false) })
	}
	return words
}

func nameStems(name string) []string { return stems(capital().ReplaceAllString(name, "$1$3 $2$4")) }

// terms returns the words that mean something, and each pair of neighbours as one word, so that "log in" meets "login".
func terms(words []string) (all []string) {
	for i, word := range words {
		if len(word) > 1 && !english.IsStopWord(word) {
			all = append(all, word)
		}
		if i > 0 {
			all = append(all, words[i-1]+word)
		}
	}
	return all
}

// index says how much each term counts in each entry of All, and which terms mean much the same.
type index struct {
	names    [][]string // the stems of each entry's last name
	spelt    []string   // all of those, once each
	weights  map[string]map[int]float64
	synonyms map[string][]string
}

var searchIndex = sync.OnceValue(func() index {
	x := index{weights: map[string]map[int]float64{}, synonyms: map[string][]string{}}
	for i, e := range All() {
		x.names = append(x.names, nameStems(strings.TrimPrefix(tree.LastName(e.Name), "CLAUDE_CODE_")))
		x.add(i, stems(e.Summary+" "+strings.Join(e.Values, " ")), inSummary)
		x.add(i, nameStems(e.Name), inParents)
		x.add(i, x.names[i], inName)
		for phrase := range strings.FieldsSeq(e.Words) {
			x.add(i, stems(phrase), inName)
		}
	}
	x.spelt = slices.Compact(slices.Sorted(slices.Values(slices.Concat(x.names...))))
	for _, cell := range table("synonyms.txt") {
		group := stems(cell[0])
		for _, word := range group {
			x.synonyms[word] = append(x.synonyms[word], group...)
		}
	}
	return x
})

func (x index) add(entry int, words []string, weight float64) {
	for _, term := range terms(words) {
		if x.weights[term] == nil {
			x.weights[term] = map[int]float64{}
		}
		x.weights[term][entry] = max(x.weights[term][entry], weight)
	}
}

// readings returns the terms that a word of a search may stand for, and how much each counts.
func (x index) readings(word string, maySlip bool) map[string]float64 {
	found := map[string]float64{}
	if maySlip && x.weights[word] == nil && x.synonyms[word] == nil && len(word) > 3 {
		for _, term := range x.spelt {
			if strings.HasPrefix(term, word) || len(word) > 4 && text.OneSlip(word, term) {
				found[term] = bySpelling
			}
		}
	}
	for _, synonym := range x.synonyms[word] {
		found[synonym] = bySynonym
	}
	found[word] = 1
	return found
}

// words returns the stems of a search. Neighbours that make up a known word, as "log in" does, become that word.
func (x index) words(search string) (asked []string) {
	for _, word := range nameStems(search[:min(len(search), 200)]) {
		if last := len(asked) - 1; last >= 0 && x.synonyms[asked[last]+word] != nil {
			asked[last] += word
		} else {
			asked = append(asked, word)
		}
	}
	return asked
}

// Search returns the entries that some words or a guessed name describe, best first.
func Search(words string) []Entry { return search(words, 0, 0.2, func(Entry) bool { return true }) }

// Meant returns up to three keys and variables that may do what an unknown key seems meant to, as dotted keys.
func Meant(key string) (keys []string) {
	isWritable := func(e Entry) bool { return (e.Kind == Key || e.Kind == Variable) && !strings.ContainsAny(e.Name, "[*") }
	for _, e := range search(key, 0.45, 0.65, isWritable) {
		if e.Kind == Variable {
			e.Name = catalog.EnvKey(e.Name)
		}
		keys = append(keys, e.Name)
	}
	return keys[:min(3, len(keys))]
}

// search ranks the wanted entries. It keeps those that answer more than one share of the words, and reach another of the best score.
// A rare word counts for more than a common one, and a name for less the more of it was not asked for.
func search(words string, ofWords, ofBest float64, wanted func(Entry) bool) (found []Entry) {
	x := searchIndex()
	scores, answered := map[int]float64{}, map[int]float64{}
	asked, meanings, total := x.words(words), map[string]bool{}, 0.0
	for _, term := range terms(asked) {
		best, isWord := map[int]float64{}, slices.Contains(asked, term)
		for reading, share := range x.readings(term, isWord) {
			meanings[reading] = true
			for i, weight := range x.weights[reading] {
				best[i] = max(best[i], weight*share)
			}
		}
		rarity := math.Log(float64(len(All())) / float64(common+len(best)))
		if isWord {
			total += rarity
		} else {
			rarity *= asPair
		}
		for i, weight := range best {
			scores[i], answered[i] = scores[i]+weight*rarity, answered[i]+rarity*min(weight/inParents, 1)
		}
	}
	maps.DeleteFunc(scores, func(i int, _ float64) bool { return total == 0 || answered[i] <= ofWords*total || !wanted(All()[i]) })
	for i := range scores {
		unasked := slices.DeleteFunc(slices.Clone(x.names[i]), func(word string) bool { return meanings[word] })
		scores[i] *= min(answered[i]/total, 1) * standing(All()[i]) / (1 + 0.1*float64(len(unasked)))
	}
	order := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	for _, i := range order {
		if scores[i] >= ofBest*scores[order[0]] {
			found = append(found, All()[i])
		}
	}
	return found
}

// standing favours what administrators look for most: entries that were given other words, and then whole keys that are known to work.
func standing(e Entry) float64 {
	switch {
	case strings.ContainsAny(e.Name, "[*"), strings.Contains(e.Summary, "npublished"), strings.HasPrefix(e.Summary, "No longer"):
		return 0.6
	case e.Words != "":
		return 1.3
	case e.Kind == Check, e.Kind == Variable:
		return 0.85
	}
	return 1
}
