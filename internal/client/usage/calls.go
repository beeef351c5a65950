package usage

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// A Source is a set of files that hold calls, as transcripts, OTLP/JSON exports or ccfleet's own form, in any mixture.
type Source struct {
	Paths []string
	Stdin io.Reader
	// Output, if set, is the file that the caller writes to, which is not read.
	Output fs.FileInfo
	// Also names inputs to keep besides those that the client's own checks read.
	Also []string
	// Progress, if set, is called now and then.
	Progress func(filesRead, files, calls int)
}

// A Reading is what a source held.
type Reading struct {
	// Calls were visited, and Lost could not be. A call that is recorded twice counts once.
	Calls int
	Lost  Losses
	// PassedOver are the files of which nothing was read.
	PassedOver []result.PassedOver
	// Notes say what the source cannot show.
	Notes []string
}

const (
	unknownLine   = "the line is not from a transcript, an OTLP/JSON export or ccfleet calls"
	otherKind     = "not a transcript, an OTLP/JSON export or the output of ccfleet calls"
	invalidInput  = "the call has no input that the client would accept"
	telemetryNote = "Telemetry leaves out file calls that a rule denied, and names no working directory: " +
		"each session's project is guessed from its paths."
)

// reading is the state of one pass over a source.
type reading struct {
	Reading
	also  []string
	visit func(Call)
	doc   Document
	// known counts the documents in one of the three forms.
	known int
	seenCalls
	transcripts
	telemetry
}

// Calls visits each call once. It fails if a path is missing, or if nothing is in a form that it knows.
func (s Source) Calls(visit func(Call)) (Reading, error) {
	files, err := s.files()
	if err != nil {
		return Reading{}, err
	}
	r := &reading{also: s.Also, visit: visit}
	r.seenCalls = seenCalls{maphash.MakeSeed(), map[uint64][2]uint64{}, map[uint64]bool{}}
	r.sessions, r.halves, r.projects = map[string]*session{}, map[uint64]*half{}, map[string]string{}
	reader := Reader{Stdin: s.Stdin}
	for i, file := range files {
		if os.SameFile(file.info, s.Output) && file.info.Mode().IsRegular() {
			r.passOver(file.Path, "the output of this command")
			continue
		}
		known, lost := r.known, slices.Clone(r.Lost)
		reader.Documents(file, func(doc Document) {
			if r.document(doc); s.Progress != nil && doc.Line%1024 == 1 {
				s.Progress(i, len(files), r.Calls)
			}
		})
		r.release(0)
		// A directory may hold other things too, whose lines are not lost calls.
		if r.known == known && r.Lost.Calls() > lost.Calls() && !file.named && !strings.Contains(filepath.Base(file.Path), ".jsonl") {
			r.Lost = lost
			r.passOver(file.Path, otherKind)
		}
	}
	if r.finishTelemetry(); r.known == 0 {
		return Reading{}, r.whyNothing()
	}
	return r.Reading, nil
}

func (r *reading) passOver(file, reason string) {
	i := slices.IndexFunc(r.PassedOver, func(p result.PassedOver) bool { return p.Reason == reason })
	if i < 0 {
		i, r.PassedOver = len(r.PassedOver), append(r.PassedOver, result.PassedOver{Reason: reason})
	}
	r.PassedOver[i].Files = append(r.PassedOver[i].Files, filepath.ToSlash(file))
}

// whyNothing gives the causes of finding nothing in a known form. It returns nil if the files were empty.
func (r *reading) whyNothing() (err error) {
	if len(r.Lost) > 0 {
		err = fmt.Errorf("%s: %s", r.Lost[0].First, r.Lost[0].Reason)
	}
	for _, passed := range r.PassedOver {
		err = errors.Join(err, errors.New(passed.String()))
	}
	return err
}

// files lists each file once, and a subagent's after its session's, from which it takes its mode and project.
func (s Source) files() ([]File, error) {
	var files []File
	err := Walk(s.Paths, func(file File) {
		// The client keeps these beside its transcripts. Saved output could hold anything, even lines that look like calls.
		folder, name := filepath.Base(filepath.Dir(file.Path)), file.Path
		aside := folder == "tool-results" || folder == "memory" && filepath.Ext(name) == ".md" || strings.HasSuffix(name, ".meta.json")
		if file.named || !aside {
			files = append(files, file)
		}
	})
	files = lists.UniqueBy(files, func(file File) string { return file.target })
	ofSubagent := func(file File) bool { return strings.HasPrefix(filepath.Base(file.Path), "agent-") }
	return append(lists.Filter(files, func(file File) bool { return !ofSubagent(file) }), lists.Filter(files, ofSubagent)...), err
}

func (r *reading) document(doc Document) {
	switch r.doc = doc; {
	case errors.Is(doc.Err, ErrEmpty): // it has lost no call
		return
	case doc.unread:
		r.passOver(doc.File, doc.Err.Error())
		return
	case doc.Err != nil:
		r.lose("the line cannot be read: " + doc.Err.Error())
		return
	case doc.value.Exists("tool"):
		r.own(doc.value)
	case doc.value.GetStringBytes("type") != nil:
		r.transcriptLine(doc.value)
	case !doc.Records(r.record):
		r.lose(unknownLine)
		return
	}
	r.known++
}

func (r *reading) lose(reason string) { r.Lost.Add(reason, r.doc.File, r.doc.Line) }

func (r *reading) own(v *fastjson.Value) {
	c := Call{
		Tool: str(v, "tool"), Cwd: str(v, "cwd"), Project: str(v, "project"), Home: str(v, "home"), Mode: str(v, "mode"),
		Outcome: Outcome(str(v, "outcome")), Session: literal(v.Get("session")), User: literal(v.Get("user")), Profile: str(v, "profile"),
		Time: literal(v.Get("time")), ID: str(v, "id"),
	}
	c.Input, c.System = inputOf(c.Tool, v.Get("input"), r.also), systemOf(literal(v.Get("system")), cmp.Or(c.Project, c.Cwd, c.Home))
	if c.Home == "" {
		c.Home, _ = homeOf(cmp.Or(c.Project, c.Cwd))
	}
	switch {
	case c.Tool == "" || v.GetObject("input") == nil:
		r.lose("a call needs the field tool, a string, and the field input, an object")
	case !slices.Contains([]Outcome{"", Ran, Approved, Rejected, Denied}, c.Outcome):
		r.lose("the outcome is not ran, approved, rejected or denied")
	default:
		r.emit(c)
	}
}

// emit visits a call, unless it was visited already.
func (r *reading) emit(c Call) {
	if r.isNew(c) {
		r.Calls++
		r.visit(c)
	}
}

// Losses counts the calls that could not be used, by reason, in the order in which each reason first came up.
type Losses []result.Unjudged

// Add counts one more call.
func (l *Losses) Add(reason, file string, line int) {
	const mostReasons, others = 100, "other reasons"
	i := slices.IndexFunc(*l, func(loss result.Unjudged) bool { return loss.Reason == reason || loss.Reason == others })
	if i < 0 && len(*l) == mostReasons {
		reason = others
	}
	if i < 0 {
		i, *l = len(*l), append(*l, result.Unjudged{Reason: reason})
		if file != "" {
			(*l)[i].First = fmt.Sprintf("%s:%d", filepath.ToSlash(file), line)
		}
	}
	(*l)[i].Calls++
}

// Calls returns how many were lost in all.
func (l Losses) Calls() (calls int) {
	for _, loss := range l {
		calls += loss.Calls
	}
	return calls
}
