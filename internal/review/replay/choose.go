package replay

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/permission"
)

// A bundle is the set of new rules that one prompt needs, as sorted option numbers. Its unused places are zero.
type bundle [mostNeeds]int32

// An option is a candidate rule with its count. A barred one is never picked.
type option struct {
	candidate
	number int32
	barred bool
	calls  int
	// only is the exact rule for the option's command, if the option would be used for just one command.
	only candidate
}

// choose picks rules greedily, by the prompts that each saves. Rules that save a compound command only together are picked together.
// refused is slow, so it is called only for a rule that would otherwise be picked.
func choose(prompts []*prompt, top int, rejected, refused func(*permission.Rule) bool) (chosen []candidate) {
	options := map[string]*option{}
	numbered := []*option{nil}
	optionOf := func(c candidate) *option {
		if options[c.rule] == nil {
			rule := parse(c.rule)
			broad := rule.Fault != nil || rule.SuspendedInAuto() || rule.OpensShell() != ""
			options[c.rule] = &option{candidate: c, number: int32(len(numbered)), barred: broad || rejected(rule)}
			numbered = append(numbered, options[c.rule])
		}
		return options[c.rule]
	}
	var picked []int32
	for weights := weigh(prompts, optionOf); len(picked) < top; {
		best := bestBundle(weights, top-len(picked))
		if len(best) == 0 {
			break
		}
		// The rule that saves more by itself comes first.
		slices.SortStableFunc(best, func(a, b int32) int { return weights[bundle{b}] - weights[bundle{a}] })
		if i := slices.IndexFunc(best, func(n int32) bool { return refused(parse(numbered[n].narrowest().rule)) }); i >= 0 {
			numbered[best[i]].barred = true
			weights = weigh(prompts, optionOf)
		} else {
			picked = append(picked, best...)
		}
		weights = without(weights, picked)
	}
	for _, n := range picked {
		chosen = append(chosen, numbered[n].narrowest())
	}
	return chosen
}

// narrowest returns the exact rule instead of the wildcard if repeated calls all had the same command.
func (o *option) narrowest() candidate {
	if o.only.spelt && o.calls > 1 {
		return o.only
	}
	return o.candidate
}

// weigh counts the prompts that need each bundle, taking for each part its widest candidate that is not barred.
func weigh(prompts []*prompt, optionOf func(candidate) *option) map[bundle]int {
	weights, met := map[bundle]int{}, map[*option]bool{}
	for _, p := range prompts {
		var numbers []int32
		for _, candidates := range p.needs {
			i := slices.IndexFunc(candidates, func(c candidate) bool { return !optionOf(c).barred })
			if i < 0 {
				numbers = nil
				break
			}
			o, last := optionOf(candidates[i]), candidates[len(candidates)-1]
			if !met[o] {
				met[o], o.calls, o.only = true, 0, last
			} else if o.only != last {
				o.only = candidate{}
			}
			o.calls, numbers = o.calls+p.calls, append(numbers, o.number)
		}
		if slices.Sort(numbers); len(numbers) > 0 && len(slices.Compact(slices.Clone(numbers))) <= mostNeeds {
			weights[bundleOf(slices.Compact(numbers))] += p.calls
		}
	}
	return weights
}

func bundleOf(numbers []int32) (b bundle) {
	copy(b[:], numbers)
	return b
}

func (b bundle) numbers() []int32 {
	return slices.DeleteFunc(b[:], func(n int32) bool { return n == 0 })
}

// without returns the weights of the bundles that remain once the picked rules are taken out.
func without(weights map[bundle]int, picked []int32) map[bundle]int {
	left := map[bundle]int{}
	for b, weight := range weights {
		if rest := slices.DeleteFunc(b.numbers(), func(n int32) bool { return slices.Contains(picked, n) }); len(rest) > 0 {
			left[bundleOf(rest)] += weight
		}
	}
	return left
}

// bestBundle returns the bundle of at most room rules that saves the most prompts per rule.
func bestBundle(weights map[bundle]int, room int) (best []int32) {
	bestSaves := 0
	for b := range weights {
		numbers, saves := b.numbers(), 0
		for subset := 1; subset < 1<<len(numbers); subset++ {
			var some []int32
			for i, n := range numbers {
				if subset>>i&1 == 1 {
					some = append(some, n)
				}
			}
			saves += weights[bundleOf(some)]
		}
		worse := cmp.Or(bestSaves*len(numbers)-saves*len(best), len(numbers)-len(best), slices.Compare(numbers, best))
		if len(numbers) <= room && (best == nil || worse < 0) {
			best, bestSaves = numbers, saves
		}
	}
	return best
}
