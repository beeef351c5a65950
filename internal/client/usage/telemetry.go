package usage

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

const (
	// AttributesVariable holds the NAME=value pairs that the client adds to every record.
	AttributesVariable = "OTEL_RESOURCE_ATTRIBUTES"
	// ProfileAttribute is the one that names a host's profile.
	ProfileAttribute = "ccfleet.profile"
)

const (
	noDetails  = "the telemetry has no tool details; set OTEL_LOG_TOOL_DETAILS=1 in the managed env"
	neverRan   = "telemetry gives the path or URL only of a call that ran"
	cutInput   = "telemetry cut the call's input short"
	timeLayout = "2006-01-02T15:04:05.000Z"
)

type telemetry struct {
	// halves are the calls that still lack their decision or their input. Those come in two events, in either order.
	halves map[uint64]*half
	// projects are the guessed directories, by session.
	projects           map[string]string
	records, described int
	details            fastjson.Parser
}

// half is a call of which telemetry may so far have shown only the decision, or only the input.
type half struct {
	Call
	file        string
	line, order int
	// lacks says why Input is not enough to judge the call by, or is empty.
	lacks string
}

func (r *reading) record(record Record) {
	event := record.Event()
	if event != "tool_decision" && event != "tool_result" {
		return
	}
	r.records++
	id, session := record.Get("tool_use_id"), record.Get("session.id")
	key := r.hash(id, session)
	if r.has(id, session) {
		return
	}
	h := r.halves[key]
	if h == nil {
		h = &half{Call: Call{ID: id, Session: session}, file: r.doc.File, line: r.doc.Line, order: r.records, lacks: noDetails}
	}
	h.describe(record)
	if h.lacks != "" {
		r.readInput(h, record)
	}
	switch {
	case id == "" && event == "tool_decision" && (h.Outcome == Ran || h.Outcome == Approved):
		// Older clients give no ID to join by. The result then stands for a call that ran.
	case id == "" || h.lacks == "" && h.Outcome != "" && (event == "tool_decision" || r.halves[key] != nil):
		delete(r.halves, key)
		r.finish(h)
	default:
		r.halves[key] = h
	}
}

// describe takes what an event says about who made the call, and what was decided.
func (h *half) describe(record Record) {
	h.User = cmp.Or(h.User, record.Get("user.email"), record.Get("user.account_uuid"), record.Get("user.id"))
	h.Profile, h.System = cmp.Or(h.Profile, record.Get(ProfileAttribute)), systemOf(record.Resource.Get("os.type"), "")
	h.Mode = cmp.Or(h.Mode, record.Get("permission_mode"))
	if at := record.Time(); h.Time == "" && !at.IsZero() {
		h.Time = at.Format(timeLayout)
	}
	if decision := cmp.Or(record.Get("decision"), record.Get("decision_type")); decision != "" {
		h.Outcome = answer(decision == "accept", strings.HasPrefix(cmp.Or(record.Get("source"), record.Get("decision_source")), "user_"))
	}
}

var cutValue = regexp.MustCompile(`…\[\d+ chars\]$`)

func (r *reading) readInput(h *half, record Record) {
	// The parser's values last until its next use, and are nil if there is nothing to parse.
	parameters, _ := parse(&r.details, []byte(record.Get("tool_parameters")))
	h.Tool = record.Get("tool_name")
	if server, tool := str(parameters, "mcp_server_name"), str(parameters, "mcp_tool_name"); server != "" && tool != "" {
		h.Tool = "mcp__" + server + "__" + tool
	}
	h.Input = inputOf(h.Tool, parameters, r.also)
	if command := str(parameters, "full_command"); command != "" && h.Tool != "" {
		h.Input, h.lacks = slices.Insert(h.Input, 0, Field{"command", command, true}), ""
		r.described++
		return
	}
	written := record.Get("tool_input")
	input, _ := parse(&r.details, []byte(written))
	if written != "" {
		h.Input = inputOf(h.Tool, input, r.also)
		r.described++
	}
	switch {
	case h.Tool == "" || h.Tool == "mcp_tool":
	case deciding[h.Tool] == nil:
		h.lacks = ""
	case written == "":
	case input == nil || cutValue.MatchString(h.Subject()):
		h.lacks = cutInput
	default:
		h.lacks = ""
	}
}

func (r *reading) finish(h *half) {
	if h.lacks == noDetails && r.described > 0 && (h.Outcome == Rejected || h.Outcome == Denied) && h.Tool != "Bash" {
		h.lacks = neverRan
	}
	if h.lacks == "" {
		r.guessPlace(&h.Call)
		r.emit(h.Call)
	} else if r.isNew(h.Call) {
		r.Lost.Add(h.lacks, h.file, h.line)
	}
}

// finishTelemetry comes last, since another file may yet hold the other half of a call, or its transcript.
func (r *reading) finishTelemetry() {
	for _, h := range slices.SortedFunc(maps.Values(r.halves), func(a, b *half) int { return a.order - b.order }) {
		r.finish(h)
	}
	if r.records > 0 {
		r.Notes = append(r.Notes, telemetryNote)
	}
}

var inHome = regexp.MustCompile(`(?:^|[\s"'=])((?:/home/|/Users/|[A-Za-z]:\\Users\\)[^\s/\\"']+[/\\][^\s/\\"'.][^\s/\\"']*)[/\\]`)

// guessPlace takes a session's project to be the first folder of a home directory in which it edits, or works unprompted.
func (r *reading) guessPlace(c *Call) {
	c.Project = r.projects[c.Session]
	if c.Project == "" && (c.Outcome == Ran || IsEdit(c.Tool)) {
		if match := inHome.FindStringSubmatch(c.Subject()); match != nil {
			c.Project = strings.Clone(match[1])
			r.projects[c.Session] = c.Project
		}
	}
	c.Home, _ = homeOf(cmp.Or(c.Project, c.Subject()))
}
