package replay

import (
	"cmp"
	"container/heap"
	"slices"
)

// A bundle is the set of new rules that one prompt needs, as sorted option numbers. Its unused places are zero.
type bundle [mostNeeds]int32

func bundleOf(numbers []int32) (b bundle) {
	copy(b[:], numbers)
	return b
}

func (b bundle) numbers() []int32 {
	return slices.DeleteFunc(b[:], func(n int32) bool { return n == 0 })
}

// An option is a candidate rule, with the prompts for which it is the widest one left.
type option struct {
	candidate
	number         int32
	picked, barred bool
	prompts        []*prompt
	calls          int
	// only is the exact rule for the option's command, if the option would be used for just one command.
	only candidate
}

// narrowest returns the exact rule instead of the wildcard if repeated calls all had the same command.
func (o *option) narrowest() candidate {
	if o.only.spelt && o.calls > 1 {
		return o.only
	}
	return o.candidate
}

// chooser keeps its counts up to date by visiting only the prompts of the option that was just picked or barred.
type chooser struct {
	options  map[string]*option
	numbered []*option
	// weights count the calls that wait for each bundle.
	weights map[bundle]int
	offers  offers
}

// choose picks rules greedily, by the prompts that each saves. Rules that save a compound command only together are picked together.
// refused is slow, so it is called only for a rule that would otherwise be picked.
func choose(prompts []*prompt, top int, refused func(rule string) bool) (chosen []candidate) {
	c := chooser{options: map[string]*option{}, numbered: []*option{nil}, weights: map[bundle]int{}}
	c.weigh(prompts)
	for len(chosen) < top && len(c.offers) > 0 {
		best := heap.Pop(&c.offers).(offer)
		numbers := best.numbers()
		if c.weights[best.bundle] == 0 || len(chosen)+len(numbers) > top {
			continue
		}
		if now := c.offerOf(best.bundle); now != best {
			heap.Push(&c.offers, now)
			continue
		}
		// The rule that saves more by itself comes first.
		slices.SortStableFunc(numbers, func(a, b int32) int { return c.weights[bundle{b}] - c.weights[bundle{a}] })
		if i := slices.IndexFunc(numbers, func(n int32) bool { return refused(c.numbered[n].narrowest().rule) }); i >= 0 {
			c.numbered[numbers[i]].barred = true
			c.weigh(c.numbered[numbers[i]].prompts)
			continue
		}
		for _, n := range numbers {
			c.numbered[n].picked, chosen = true, append(chosen, c.numbered[n].narrowest())
			c.weigh(c.numbered[n].prompts)
		}
	}
	return chosen
}

// weigh moves each prompt to the bundle that it needs now, and offers those bundles.
func (c *chooser) weigh(prompts []*prompt) {
	changed := map[bundle]bool{}
	for _, p := range prompts {
		c.weights[p.waitsFor] -= p.calls
		p.waitsFor = c.needed(p)
		c.weights[p.waitsFor] += p.calls
		changed[p.waitsFor] = true
	}
	delete(changed, bundle{})
	for b := range changed {
		heap.Push(&c.offers, c.offerOf(b))
	}
}

// needed takes for each part of a prompt its widest candidate that is not barred. It is empty if the prompt is saved, or cannot be.
func (c *chooser) needed(p *prompt) bundle {
	var numbers []int32
	for _, candidates := range p.needs {
		i := slices.IndexFunc(candidates, func(each candidate) bool { return !c.optionOf(each).barred })
		if i < 0 {
			return bundle{}
		}
		o, last := c.optionOf(candidates[i]), candidates[len(candidates)-1]
		if o.picked {
			continue
		}
		if o.calls == 0 {
			o.only = last
		} else if o.only != last {
			o.only = candidate{}
		}
		if !slices.Contains(numbers, o.number) && !slices.Contains(p.waitsFor[:], o.number) {
			o.prompts, o.calls = append(o.prompts, p), o.calls+p.calls
		}
		if numbers = addNew(numbers, o.number, mostNeeds+1); len(numbers) > mostNeeds {
			return bundle{}
		}
	}
	slices.Sort(numbers)
	return bundleOf(numbers)
}

func (c *chooser) optionOf(each candidate) *option {
	if c.options[each.rule] == nil {
		c.options[each.rule] = &option{candidate: each, number: int32(len(c.numbered))}
		c.numbered = append(c.numbered, c.options[each.rule])
	}
	return c.options[each.rule]
}

// An offer is a bundle with the calls that it, or any part of it, saved when they were last counted.
type offer struct {
	bundle
	size, saves int
}

func (c *chooser) offerOf(b bundle) offer {
	numbers := b.numbers()
	o := offer{bundle: b, size: len(numbers)}
	for subset := 1; subset < 1<<len(numbers); subset++ {
		var some []int32
		for i, n := range numbers {
			if subset>>i&1 == 1 {
				some = append(some, n)
			}
		}
		o.saves += c.weights[bundleOf(some)]
	}
	return o
}

// offers is a heap. The offer that saves the most per rule is first.
type offers []offer

func (h offers) Len() int      { return len(h) }
func (h offers) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *offers) Push(o any)   { *h = append(*h, o.(offer)) }

func (h offers) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(b.saves*a.size-a.saves*b.size, a.size-b.size, slices.Compare(a.bundle[:], b.bundle[:])) < 0
}

func (h *offers) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
