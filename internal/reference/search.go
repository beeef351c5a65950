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
)

// How much a word counts, by where the entry has it, and by how it was reached from the word that was asked for.
const (
	inName, inParents, inSummary = 3, 2, 1
	bySynonym, bySpelling        = 0.75, 0.5
)

var capital = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z]{2})([A-Z][a-z]{2})`) })

// stems splits a sentence or a name into words, without their endings.
func stems(phrase string) []string {
	words := strings.FieldsFunc(phrase, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		words[i] = english.Stem(word, false)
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
	weights  map[string]map[int]float64
	synonyms map[string][]string
}

var searchIndex = sync.OnceValue(func() index {
	x := index{map[string]map[int]float64{}, map[string][]string{}}
	for i, e := range All() {
		add := func(words []string, weight float64) {
			for _, term := range terms(words) {
				if x.weights[term] == nil {
					x.weights[term] = map[int]float64{}
				}
				x.weights[term][i] = max(x.weights[term][i], weight)
			}
		}
		add(stems(e.Summary), inSummary)
		add(nameStems(e.Name), inParents)
		add(nameStems(e.Name[strings.LastIndex(e.Name, ".")+1:]), inName)
	}
	return x
})

// Search returns the entries that some words or a guessed name describe, best first.
func Search(words string) (found []Entry) {
	x, scores := searchIndex(), map[int]float64{}
	for _, term := range terms(nameStems(words)) {
		for i, weight := range x.weights[term] {
			scores[i] += weight * math.Log(float64(len(All()))/float64(len(x.weights[term])))
		}
	}
	for _, i := range slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) }) {
		found = append(found, All()[i])
	}
	return found
}
