package settingsfile

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	// InvalidJSON is text that the client cannot parse, so that it uses none of the file.
	InvalidJSON = diag.Define("invalid-json", diag.Error)
	// InvalidEncoding is a string whose bytes are not Unicode.
	InvalidEncoding = diag.Define("invalid-encoding", diag.Error)
	emptyFile       = diag.Define("empty-file", diag.Warning)
)

// ReadJSON reads a settings file of that scope into an object, or returns nil with the reason.
// Comments and trailing commas are reported as InvalidJSON and then read past. Of a repeated key
// the last value counts, as it does for the client, and the one before is its Overrode.
func ReadJSON(file text.File, scope catalog.Scope) (*tree.Node, diag.List) {
	r := newJSONReader(file, scope)
	if bytes.HasPrefix(file.Data, []byte("\xfe\xff")) {
		r.faults.Add(InvalidJSON, r.span(0, 0), "the file is big-endian UTF-16, which the client cannot read").
			Detail("%s Save it as UTF-8.", r.consequence()).Fixable()
	}
	document, ok := r.parse()
	if !ok {
		return nil, r.faults
	}
	root := r.value(&document)
	switch {
	case r.refused:
		return nil, r.faults
	case root.Kind != tree.Object:
		r.faults.Add(InvalidJSON, root.Pos, "the file holds %s, and settings are an object", root.Kind).
			Detail("%s Put the keys between { and }.", r.consequence())
		return nil, r.faults
	}
	return root, r.faults
}

type jsonReader struct {
	cursor
	scope   catalog.Scope
	faults  diag.List
	refused bool
	remarks []tree.Remark
	// read, if set, records the node that each value became.
	read map[*hujson.Value]*tree.Node
}

// Remarks returns the comments in a JSON file.
func Remarks(file text.File) []tree.Remark {
	r := newJSONReader(file, catalog.Managed)
	if document, ok := r.parse(); ok {
		r.value(&document)
	}
	return r.remarks
}

func newJSONReader(file text.File, scope catalog.Scope) *jsonReader {
	// The parser wants a line end after a last // comment.
	return &jsonReader{cursor: cursor{path: file.Path, text: append(text.Decode(file.Data), '\n')}, scope: scope}
}

func (r *jsonReader) consequence() string {
	if r.scope == catalog.Managed {
		return "The client refuses to start, and an old one runs with no policy."
	}
	return "This voids the whole file, denies included."
}

func (r *jsonReader) parse() (hujson.Value, bool) {
	if len(r.text) > text.MaxFileSize+1 {
		refuseSize(&r.faults, r.path, text.MaxFileSize)
		return hujson.Value{}, false
	}
	if len(bytes.TrimSpace(r.text)) == 0 {
		r.faults.Add(emptyFile, r.span(0, 0), "the file is empty").
			Detail("The client silently treats it as having no settings. If that is meant, write {}.")
		return hujson.Value{Value: &hujson.Object{}}, true
	}
	if offset := tooDeep(r.text); offset >= 0 {
		diag.RefuseNesting(&r.faults, r.span(offset, offset+1))
		return hujson.Value{}, false
	}
	document, err := hujson.Parse(r.text)
	if err != nil {
		r.syntaxError(err)
	}
	return document, err == nil
}

// tooDeep returns the offset of the bracket that passes tree.MaxNesting, or -1. The parser recurses without a limit.
func tooDeep(source []byte) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '"':
			for i++; i < len(source) && source[i] != '"'; i++ {
				if source[i] == '\\' {
					i++
				}
			}
		case '/':
			i += max(commentLength(source[i:])-1, 0)
		case '[', '{':
			if depth++; depth > tree.MaxNesting {
				return i
			}
		case ']', '}':
			depth--
		}
	}
	return -1
}

// commentLength measures the comment that starts the text, less its line end. It is 0 if none does.
func commentLength(source []byte) int {
	if bytes.HasPrefix(source, []byte("//")) {
		line, _, _ := bytes.Cut(source, []byte("\n"))
		return len(line)
	}
	if rest, opens := bytes.CutPrefix(source, []byte("/*")); opens {
		_, after, _ := bytes.Cut(rest, []byte("*/"))
		return len(source) - len(after)
	}
	return 0
}

func (r *jsonReader) value(v *hujson.Value) *tree.Node {
	r.comments(v.BeforeExtra, v.StartOffset)
	node := &tree.Node{Origin: tree.Origin{Pos: r.span(v.StartOffset, v.EndOffset)}}
	if r.read != nil {
		r.read[v] = node
	}
	switch content := v.Value.(type) {
	case hujson.Literal:
		r.literal(node, content)
	case *hujson.Array:
		node.Kind, node.Items = tree.List, make([]*tree.Node, len(content.Elements))
		for i := range content.Elements {
			node.Items[i] = r.value(&content.Elements[i])
		}
		r.trailingComma(lists.Last(content.Elements))
		r.comments(content.AfterExtra, v.EndOffset-1)
	case *hujson.Object:
		members := fieldSet{index: map[string]int{}, faults: &r.faults}
		for i := range content.Members {
			members.add(r.value(&content.Members[i].Name), r.value(&content.Members[i].Value))
		}
		node.Kind, node.Fields = tree.Object, members.fields
		r.trailingComma(lists.Last(content.Members).Value)
		r.comments(content.AfterExtra, v.EndOffset-1)
	}
	r.comments(v.AfterExtra, v.EndOffset+len(v.AfterExtra))
	return node
}

func (r *jsonReader) literal(node *tree.Node, literal hujson.Literal) {
	switch literal.Kind() {
	case '"':
		node.Kind, node.Text = tree.String, literal.String()
		const replacement = string(utf8.RuneError)
		if !utf8.Valid(literal) || strings.Contains(node.Text, replacement) && !writtenReplacement.Match(literal) {
			node.Text = strings.ToValidUTF8(node.Text, replacement)
			r.faults.Add(InvalidEncoding, node.Pos, "the string is not valid Unicode").
				Detail("The client reads other characters than the ones meant, so a rule or path with them matches nothing. " +
					"Save the file as UTF-8.")
		}
	case '0':
		spelling, ok := tree.ParseNumber(literal)
		if node.Kind, node.Text = tree.Number, spelling; !ok {
			diag.RefuseNumber(&r.faults, node.Pos)
			r.refused = true
		}
	case 'n':
		node.Kind, node.Text = tree.Null, "null"
	default:
		node.Kind, node.Text = tree.Bool, string(literal)
	}
}

var writtenReplacement = regexp.MustCompile(`(?i)\\ufffd|\x{fffd}`)

// comments reports the comments in white space that ends at that offset.
func (r *jsonReader) comments(extra hujson.Extra, end int) {
	for i := 0; i < len(extra); i++ {
		if length := commentLength(extra[i:]); length > 0 {
			start := end - len(extra) + i
			r.faults.Add(InvalidJSON, r.span(start, start+length), "JSON has no comments").
				Detail(`%s Remove the comment, or put its text in a key named "//".`, r.consequence()).Fixable()
			r.remarks = append(r.remarks, tree.Remark{At: r.span(start, start), Text: string(extra[i : i+length])})
			i += length - 1
		}
	}
}

func (r *jsonReader) trailingComma(last hujson.Value) {
	if last.AfterExtra != nil {
		comma := last.EndOffset + len(last.AfterExtra)
		r.faults.Add(InvalidJSON, r.span(comma, comma+1), "JSON allows no trailing comma").
			Detail("%s Remove the comma.", r.consequence()).Fixable()
	}
}

// fieldSet collects an object's members as the client does: of a repeated key the last value wins.
type fieldSet struct {
	fields []tree.Field
	index  map[string]int
	faults *diag.List
}

func (s *fieldSet) add(name, value *tree.Node) {
	field := tree.Field{Name: name.Text, At: name.Pos, Value: value}
	i, repeated := s.index[field.Name]
	if !repeated {
		s.index[field.Name], s.fields = len(s.fields), append(s.fields, field)
		return
	}
	if !catalog.IsCommentKey(field.Name) {
		s.faults.Add(diag.DuplicateKey, field.At, "the key %q is written twice", field.Name).
			Detail("The client keeps the last value and silently loses the first. Join the two.").
			See(s.fields[i].At, "this value is lost")
	}
	value.Overrode, s.fields[i] = s.fields[i].Value, field
}
