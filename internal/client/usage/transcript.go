package usage

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// mostWaiting is far more calls than a model makes at once.
const mostWaiting = 256

type transcripts struct {
	sessions map[string]*session
	// waiting are the calls of this file whose results have not come yet.
	waiting []Call
}

// session is what a transcript says once, and means for the calls that follow.
type session struct {
	project, home, user, platform string
	// modes are in order of time. A subagent's file is read later, and finds its mode by the time.
	modes    []modeChange
	lastTime string
}

type modeChange struct{ since, mode string }

// setMode drops the changes that are dated after this one, since the later line of a file wins.
func (s *session) setMode(mode string) {
	if mode != "" && mode != s.modeAt("") {
		s.modes = append(s.changesUntil(s.lastTime), modeChange{s.lastTime, mode})
	}
}

// changesUntil compares times as text, which works since the client writes them all in UTC to the millisecond. No time is the end.
func (s *session) changesUntil(time string) []modeChange {
	return s.modes[:sort.Search(len(s.modes), func(i int) bool { return time != "" && s.modes[i].since > time })]
}

func (s *session) modeAt(time string) string { return lists.Last(s.changesUntil(time)).mode }

func (r *reading) transcriptLine(line *fastjson.Value) {
	id := str(line, "sessionId")
	key := cmp.Or(id, r.doc.File)
	s := r.sessions[key]
	if s == nil {
		s = &session{}
		r.sessions[key] = s
	}
	if s.project == "" {
		s.project = str(line, "cwd")
		s.home, s.user = homeOf(s.project)
	}
	s.lastTime = cmp.Or(str(line, "timestamp"), s.lastTime)
	s.setMode(str(line, "permissionMode"))
	inner := line
	switch string(line.GetStringBytes("type")) {
	case "attachment":
		s.platform = cmp.Or(s.platform, str(line, "attachment", "snapshot", "platform"))
	case "progress": // older clients nest a subagent's lines here
		inner = line.Get("data", "message")
	}
	for _, block := range inner.GetArray("message", "content") {
		switch string(block.GetStringBytes("type")) {
		case "tool_use":
			c := Call{
				Tool: str(block, "name"), ID: str(block, "id"), Session: id, Time: str(line, "timestamp"),
				Cwd: str(line, "cwd"), Home: s.home, User: s.user, System: systemOf(s.platform, s.project),
			}
			if c.System == "" && s.home != "" { // the homes of the other systems would have shown them
				c.System = string(catalog.Linux)
			}
			if c.Input, c.Mode = inputOf(c.Tool, block.Get("input"), r.also), s.modeAt(c.Time); c.Cwd != s.project {
				c.Project = s.project
			}
			r.await(c)
		case "tool_result":
			r.result(s, inner, block)
		}
	}
}

func (r *reading) await(c Call) {
	switch {
	case c.Tool == "":
		r.lose(invalidInput)
	case c.ID == "" || !slices.ContainsFunc(r.waiting, func(other Call) bool { return other.ID == c.ID && other.Session == c.Session }):
		r.waiting = append(r.waiting, c)
		r.release(mostWaiting)
	}
}

// release emits the waiting calls without their results, except for the latest keep.
func (r *reading) release(keep int) {
	for ; len(r.waiting) > keep; r.waiting = r.waiting[1:] {
		r.emit(r.waiting[0])
	}
}

func (r *reading) result(s *session, line, block *fastjson.Value) {
	id := str(block, "tool_use_id")
	i := slices.IndexFunc(r.waiting, func(c Call) bool { return c.ID == id })
	if i < 0 {
		return
	}
	c := r.waiting[i]
	r.waiting = slices.Delete(r.waiting, i, i+1)
	if line.GetBool("toolInputInvalid") || failsWith(block, "<tool_use_error>InputValidationError") {
		if r.isNew(c) {
			r.lose(invalidInput)
		}
		return
	}
	c.Outcome = outcomeOf(line, block)
	// "Allow all edits" changes the mode at once, and the line that says so comes only after the turn.
	allEdits := IsEdit(c.Tool) && str(line, "permissionDecision", "grantScope") == "session" && str(line, "entrypoint") == "cli"
	if allEdits && c.Mode == string(catalog.Default) {
		s.setMode(string(catalog.AcceptEdits))
	}
	r.emit(c)
}

func outcomeOf(line, block *fastjson.Value) Outcome {
	switch decision := line.Get("permissionDecision"); {
	case decision != nil:
		// Under -p a person's own rule is recorded as their answer, but with a reason.
		byPerson := strings.HasPrefix(str(decision, "source"), "user_") && !decision.Exists("reasonType")
		return answer(str(decision, "decision") == "accept", byPerson)
	case str(line, "toolDenialKind") == "user-rejected", failsWith(block, "The user doesn't want to proceed"):
		return Rejected
	case line.Exists("toolDenialKind"), failsWith(block, "Permission to "):
		return Denied
	}
	return Ran
}

// failsWith reports whether a result is an error that starts so. Older clients record no more than these words.
func failsWith(block *fastjson.Value, start string) bool {
	return block.GetBool("is_error") && (bytes.HasPrefix(block.GetStringBytes("content"), []byte(start)) ||
		bytes.HasPrefix(block.GetStringBytes("content", "0", "text"), []byte(start)))
}
