package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidHCL = diag.Define("invalid-hcl", diag.Error)

// source is one parsed file.
type source struct {
	path   string
	text   []byte
	body   *hclsyntax.Body // nil if the file does not parse
	faults diag.List
	// strays are the faults of text outside every declaration. It may have been meant for any block of the file, so they all report it.
	strays diag.List
	hints  int // the unknown names met so far

	saved []byte
	// read is what the file declares, with the growth that reading it caused. It is nil unless the file is read and selfContained.
	read   *Declarations
	growth int64
	// selfContained is set if the file neither defines nor uses a local or a file, so that its text alone says what it declares.
	selfContained bool
}

// Cache holds the files of the last call of Parse, so that the next parses only those that differ. It serves one call at a time.
type Cache struct{ sources map[string]*source }

func (c *Cache) source(file text.File) *source {
	if c != nil {
		if s := c.sources[file.Path]; s != nil && s.faults == nil && bytes.Equal(s.saved, file.Data) {
			s.hints = 0
			return s
		}
	}
	return newSource(file)
}

var bareReturn = regexp.MustCompile(`\r[ \t]*[^\s]`)

// newSource refuses a bare CR among LF line ends. Editors break the line there and git does not,
// so what follows one could be policy that a reviewer sees as part of a comment.
func newSource(file text.File) *source {
	s := &source{path: file.Path, text: text.Decode(file.Data), saved: file.Data, selfContained: true}
	if bytes.IndexByte(file.Data, '\r') < 0 {
		return s
	}
	saved := text.UTF8(file.Data)
	if found := bareReturn.FindIndex(saved); found != nil && bytes.Contains(bytes.TrimRight(saved, "\r\n"), []byte("\n")) {
		lines := bytes.Split(text.Decode(saved[:found[0]]), []byte("\n"))
		at := tree.Pos{File: s.path, Line: int32(len(lines)), Column: int32(utf8.RuneCount(lines[len(lines)-1]) + 1)}
		s.faults.Add(invalidHCL, at, "this line ends in a bare carriage return, unlike others in the file").
			Detail("Programs differ on whether that ends a line. Save the file with one kind of line end.")
	}
	return s
}

// Parse reads the files of one policy. Their order changes nothing. locate is called for each file block.
// cache may be nil. The declarations may be shared with other calls, so nobody may change them.
func Parse(files []text.File, locate Locate, cache *Cache) *Declarations {
	files = slices.SortedFunc(slices.Values(files), func(a, b text.File) int { return strings.Compare(a.Path, b.Path) })
	// Any file may use any local or file block, so those that might define one are parsed first.
	// The rest are parsed and read in one step, which frees most syntax trees at once.
	sources := parallel.Map(files, func(file text.File) *source {
		s := cache.source(file)
		if s.read == nil && s.mayDefineNames() {
			s.parse()
		}
		return s
	})
	declarations := &Declarations{Paths: lists.Map(files, func(file text.File) string { return file.Path })}
	names := readNames(sources, locate, declarations)
	for _, part := range parallel.Map(sources, func(s *source) *Declarations { return names.readOnce(s, cache != nil) }) {
		declarations.Fleets = append(declarations.Fleets, part.Fleets...)
		declarations.Assignments = append(declarations.Assignments, part.Assignments...)
		declarations.Fragments = append(declarations.Fragments, part.Fragments...)
		declarations.Profiles = append(declarations.Profiles, part.Profiles...)
		declarations.Faults = append(declarations.Faults, part.Faults...)
		declarations.Fatal = append(declarations.Fatal, part.Fatal...)
		declarations.Unreadable = declarations.Unreadable || part.Unreadable
	}
	if cache != nil {
		cache.sources = map[string]*source{}
		for i := 0; i < len(sources) && !names.overBudget(); i++ { // past the budget, files are read only in part
			cache.sources[sources[i].path] = sources[i]
		}
	}
	if names.overBudget() {
		// Which expression crossed the line depends on scheduling, so none is named.
		declarations = &Declarations{}
		declarations.Fatal.
			Add(diag.OverLimit, tree.Pos{}, "the policy's expressions expand to more than %d values in all", maxPolicyGrowth).
			Detail("Put settings that many profiles share in a parent profile or a fragment, which are not copied.")
	}
	return declarations
}

func (s *source) mayDefineNames() bool {
	return bytes.Contains(s.text, []byte("locals")) || bytes.Count(s.text, []byte("file")) > bytes.Count(s.text, []byte("profile"))
}

func (s *source) parse() {
	if s.body != nil || s.faults != nil || !WithinLimits(s.path, s.text, &s.faults) {
		return
	}
	file, problems := hclsyntax.ParseConfig(s.text, s.path, hcl.InitialPos)
	if !problems.HasErrors() {
		s.body = file.Body.(*hclsyntax.Body)
		return
	}
	// After its first error the parser mostly reports its own confusion.
	first := problems[0]
	at := tree.Pos{File: s.path, Line: 1, Column: 1}
	var rest []byte
	if first.Subject != nil {
		at, rest = position(*first.Subject), s.text[min(first.Subject.Start.Byte, len(s.text)):]
	}
	detail := first.Detail
	switch {
	case first.Summary == "Invalid escape sequence":
		detail += ` Write a backslash as \\.`
	case bytes.HasPrefix(rest, []byte("<<")):
		detail = "A heredoc starts with <<WORD or <<-WORD, and nothing may follow on that line, not even a space."
	case bytes.HasPrefix(rest, []byte("\u00a0")):
		detail = "This is a no-break space, as pasted from a web page. Write a plain space."
	}
	s.faults.Add(invalidHCL, at, "%s", strings.ToLower(first.Summary[:1])+first.Summary[1:]).Detail("%s", detail)
}

var fleetHeader = regexp.MustCompile(`\bfleet\s*(\{|/\*)|(?m)^\s*fleet\b`)

// readOnce is readFile for a source that a Cache may bring again. One that must then be read anew keeps its syntax tree.
func (n *names) readOnce(s *source, cached bool) *Declarations {
	if s.read != nil {
		n.growth.Add(s.growth)
		return s.read
	}
	part := n.readFile(s)
	if s.selfContained {
		s.read = part
	}
	if s.selfContained || !cached {
		s.body = nil
	}
	return part
}

// readFile returns the declarations of one file.
func (n *names) readFile(s *source) *Declarations {
	part := &Declarations{}
	if s.parse(); s.body == nil {
		part.Unreadable = true
		if fleetHeader.Match(s.text) {
			part.Fatal = s.faults
		} else {
			part.Faults = s.faults
		}
		return part
	}
	var outside Declaration
	top := &reader{source: s, names: n, into: &outside, system: catalog.Linux}
	language := Language().Blocks["top"]
	top.members(s.body, language)
	s.strays = slices.Clip(outside.Faults)
	for _, written := range s.body.Blocks {
		switch b := (block{written, language.Blocks.Get(written.Type)}); {
		case b.Type == "fleet":
			part.Fleets = append(part.Fleets, top.fleet(b))
		case b.Type == "assignments":
			part.Assignments = append(part.Assignments, top.assignments(b))
		case b.term == nil || !top.hasLabels(b):
		case b.Type == "fragment":
			part.Fragments = append(part.Fragments, top.fragment(b))
		case b.Type == "profile":
			part.Profiles = append(part.Profiles, top.profile(b))
		}
	}
	part.Faults = outside.Faults
	return part
}

func position(r hcl.Range) tree.Pos {
	at := tree.Pos{File: r.Filename, Line: int32(r.Start.Line), Column: int32(r.Start.Column)}
	if r.End.Line == r.Start.Line {
		at.EndColumn = int32(r.End.Column)
	}
	return at
}
