// Package replay decides recorded calls under a policy, to show what the policy does, what a change does, and which rules would help.
package replay

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/parallel"
)

const (
	batchSize = 2048
	// mostRemembered bounds the cache of decided calls.
	mostRemembered = 1 << 19

	ownRulesNote = "People's own allow rules are not counted, and neither are hooks other than the guard."
)

// A Recording is a source of calls. Its profiles and mode, if set, win over the records' own.
type Recording struct {
	usage.Source
	Profiles []string
	Mode     catalog.Mode
	// People has Compare name those whom each change affects.
	People bool
	// each, if set, sees every call that is read, even one that cannot be judged.
	each func(usage.Call)
}

// record is the part of a recorded call that its verdict depends on.
type record struct {
	tool                                      string
	input                                     usage.Input
	cwd, project, home, mode, profile, system string
	// modeGiven is set if the mode comes from Recording.Mode, and not from the call.
	modeGiven bool
	// inSession tells a recorded call from one that was written by hand.
	inSession bool
}

// A problem says why a call cannot be judged. It is empty if the call can be. Whatever it takes from the record is written with %q.
type problem string

// run judges each distinct call once, on all processors, and then tallies every call in the order of the records.
func run[T any](r Recording, judge func(record) (T, problem), tally func(call usage.Call, user int, judged T)) (result.Replayed, error) {
	type outcome struct {
		judged T
		problem
	}
	var unjudged usage.Losses
	var outcomes []outcome
	// remembered holds indexes of outcomes, and not pointers, which the collector would have to follow.
	remembered, users, seed := map[uint64]int{}, map[string]int{}, maphash.MakeSeed()
	reading, err := r.inBatches(func(batch []usage.Call) {
		if len(remembered) > mostRemembered {
			clear(remembered)
			outcomes = nil
		}
		var fresh []int // indexes of the batch
		outcomeOf := make([]int, len(batch))
		for i, c := range batch {
			key, known := r.recordOf(c).hash(seed), false
			if outcomeOf[i], known = remembered[key]; !known {
				outcomeOf[i], remembered[key] = len(outcomes), len(outcomes)
				outcomes, fresh = append(outcomes, outcome{}), append(fresh, i)
			}
		}
		parallel.Each(fresh, func(i int) {
			o := &outcomes[outcomeOf[i]]
			o.judged, o.problem = judge(r.recordOf(batch[i]))
		})
		for i, c := range batch {
			if r.each != nil {
				r.each(c)
			}
			name := cmp.Or(c.User, c.Home)
			if _, known := users[name]; !known {
				users[name] = len(users)
			}
			if o := outcomes[outcomeOf[i]]; o.problem != "" {
				unjudged.Add(string(o.problem), "", 0)
			} else {
				tally(c, users[name], o.judged)
			}
		}
	})
	unjudged = append(unjudged, reading.Lost...)
	slices.SortStableFunc(unjudged, func(a, b result.Unjudged) int { return b.Calls - a.Calls })
	return result.Replayed{
		Calls: reading.Calls + reading.Lost.Calls(), Unjudged: unjudged.Calls(), Users: len(users),
		WhyUnjudged: unjudged, PassedOver: reading.PassedOver, Notes: append(reading.Notes, ownRulesNote),
	}, err
}

// inBatches passes the calls to use, a batch at a time and in order. It reads the next batch meanwhile.
func (r Recording) inBatches(use func([]usage.Call)) (usage.Reading, error) {
	var batch, inUse []usage.Call
	var using sync.WaitGroup
	defer using.Wait()
	handOver := func() {
		using.Wait()
		batch, inUse = inUse[:0], batch
		using.Go(func() { use(inUse) })
	}
	defer handOver()
	return r.Calls(func(c usage.Call) {
		if batch = append(batch, c); len(batch) == batchSize {
			handOver()
		}
	})
}

func (r Recording) recordOf(c usage.Call) record {
	mode := cmp.Or(string(r.Mode), c.Mode)
	t := record{c.Tool, c.Input, c.Cwd, c.Project, c.Home, mode, c.Profile, c.System, r.Mode != "", c.Session != ""}
	if len(r.Profiles) > 0 {
		t.profile = r.Profiles[0]
	}
	return t
}

func (t record) hash(seed maphash.Seed) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	add := func(texts ...string) {
		for _, text := range texts {
			_, _ = h.WriteString(text) // it never fails
			_ = h.WriteByte(0)
		}
	}
	add(t.tool, t.cwd, t.project, t.home, t.mode, t.profile, t.system)
	maphash.WriteComparable(&h, t.inSession)
	for _, f := range t.input {
		add(f.Name, f.Value)
		maphash.WriteComparable(&h, f.IsString)
	}
	return h.Sum64()
}

// question is a recorded call, converted to the evaluator's input.
type question struct {
	call  permission.Call
	place permission.Place
	mode  catalog.Mode
	// homes are what place.Home could be instead, if the record does not say.
	homes []string
}

func (t record) question() (q question, _ problem) {
	var err error
	if t.mode != "" {
		if q.mode, err = catalog.ParseMode(t.mode); err != nil {
			return q, "the record's mode is not one of the client's"
		}
	}
	if t.system != "" && !slices.Contains(catalog.Systems, catalog.System(t.system)) {
		return q, problem(fmt.Sprintf("ccfleet knows no system %.60q, only linux, macos and windows", t.system))
	}
	q.place.Home = t.path(cmp.Or(t.home, permission.ExamplePlace.Home))
	q.place.Project = t.path(cmp.Or(t.project, t.cwd, q.place.Home+"/project"))
	if cwd := t.path(t.cwd); t.cwd != "" && cwd != q.place.Project {
		q.place.Moved = cwd
	}
	if !path.IsAbs(q.place.Home) || !path.IsAbs(q.place.Project) || !path.IsAbs(cmp.Or(q.place.Moved, "/")) {
		return q, "the record's cwd, project or home is not an absolute path"
	}
	input := slices.Clone(t.input)
	for i, f := range input {
		if strings.HasSuffix(f.Name, "path") && t.system == string(catalog.Windows) {
			input[i].Value = t.path(f.Value)
		}
	}
	tool := t.tool
	if usage.IsEdit(tool) && !permission.IsTool(tool) {
		tool = "Edit" // today's client does with it what an older one did with a tool of its own
	}
	encoded, _ := input.MarshalJSON() // it never fails
	switch q.call, err = permission.CallFromJSON(tool, encoded); {
	case err == nil:
		q.homes = t.possibleHomes(q)
		return q, ""
	case !permission.IsTool(tool):
		return q, problem(fmt.Sprintf("ccfleet knows no tool %.60q", tool))
	}
	return q, "the call lacks its command, path or URL, or is too long"
}

// path cleans a path, and spells one of Windows as the client's rules do: C:\Users is /c/Users.
func (t record) path(written string) string {
	hasDrive := len(written) > 2 && written[1] == ':' && (written[2] == '\\' || written[2] == '/')
	if hasDrive {
		written = "/" + strings.ToLower(written[:1]) + written[2:]
	}
	if hasDrive || t.system == string(catalog.Windows) {
		written = strings.ReplaceAll(written, `\`, "/")
	}
	return path.Clean(written)
}
