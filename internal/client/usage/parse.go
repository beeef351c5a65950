package usage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/valyala/fastjson"
)

// mostValues bounds memory, since a parsed value takes up to 400 bytes however short its text is.
const mostValues = 500_000

var (
	errNotJSON  = errors.New("cut short, or not JSON")
	errTooDense = fmt.Errorf("more than %d JSON values, and no OTLP/JSON export", mostValues)
)

// parse returns a value that lasts until the parser's next use.
func parse(parser *fastjson.Parser, data []byte) (*fastjson.Value, error) {
	if len(data) > mostValues && countValues(data) > mostValues {
		return nil, errTooDense
	}
	value, err := parser.ParseBytes(data)
	if err != nil {
		return nil, errNotJSON
	}
	return value, nil
}

// countValues counts the commas and opening brackets outside strings. One of those comes before each value but the first.
func countValues(data []byte) (count int) {
	quoted := false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case !quoted && (b == ',' || b == '[' || b == '{'):
			count++
		}
	}
	return count
}

// split visits a document, or its parts: those of a line on which files were joined, and each record of an export that is too large
// to parse whole. gjson finds the records, since it builds no tree.
func (r *Reader) split(doc Document, visit func(Document)) {
	doc.value, doc.Err = parse(&r.parser, doc.Data)
	if doc.Err != nil && bytes.Contains(doc.Data, []byte(byteOrderMark)) && !json.Valid(doc.Data) {
		for part := range bytes.SplitSeq(doc.Data, []byte(byteOrderMark)) {
			r.split(Document{File: doc.File, Line: doc.Line, Data: part}, visit)
		}
		return
	}
	if !errors.Is(doc.Err, errTooDense) {
		visit(doc)
		return
	}
	export := gjson.ParseBytes(doc.Data)
	if !json.Valid(doc.Data) {
		doc.Err = errNotJSON
	} else if slices.ContainsFunc(exportKeys, func(key string) bool { return export.Get(key).Exists() }) {
		doc.Err, doc.value = nil, fastjson.MustParse(`{"resourceLogs":[]}`) // it is an export even if it has no record
	}
	if visit(doc); doc.Err != nil {
		return
	}
	for logs := range export.Get("resourceLogs").Values() {
		resource, resourceErr := parse(&r.resourceParser, []byte(cmp.Or(logs.Get("resource").Raw, "{}")))
		for scope := range logs.Get("scopeLogs").Values() {
			for record := range scope.Get("logRecords").Values() {
				part := Document{File: doc.File, Line: doc.Line, Data: []byte(record.Raw), Err: resourceErr}
				if part.Err == nil {
					part.value, part.Err = parse(&r.parser, part.Data)
					part.resource = resource
				}
				visit(part)
			}
		}
	}
}
