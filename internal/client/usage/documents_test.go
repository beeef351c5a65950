package usage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestDocumentsAreReadHoweverTheyWereSaved(t *testing.T) {
	const clean = "{\"a\":\"é\"}\n\n{\n  \"b\": {\n  }\n}\n{\"c\":3}"
	whole := []string{`1 {"a":"é"}`, `3 {"b":{}}`, `7 {"c":3}`}
	commas := `"\"` + strings.Repeat(",", 2*mostValues) + `"`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, c := range map[string]struct {
		saved string
		want  []string
	}{
		"clean":         {clean, whole},
		"BOM and CRLF":  {"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), whole},
		"CR":            {strings.ReplaceAll(clean, "\n", "\r"), whole},
		"UTF-16":        {wide, whole},
		"gzip":          {gzipped(wide), whole},
		"empty":         {"", nil},
		"joined":        {"\uFEFF{}\n\uFEFF{}\n", []string{"1 {}", "2 {}"}},
		"cut line":      {"{\"a\":\"sec\n{}\n", []string{"1 " + errNotJSON.Error(), "2 {}"}},
		"cut indented":  {"{\n  \"a\": 1,\n{}\n", []string{"1 " + errNotJSON.Error(), "3 {}"}},
		"cut gzip":      {strings.TrimSuffix(gzipped("{}\n"), "\x00"), []string{"1 {}", "2 unexpected EOF"}},
		"only the mark": {"\x1f\x8b", []string{"1 unexpected EOF"}},
		"deep":          {strings.Repeat("[", 1<<20), []string{"1 " + errNotJSON.Error()}},
		"array":         {"[\n{\"a\":1},\n{}\n]\n[1]", []string{`1 {"a":1}`, "1 {}", "5 [1]"}},
		"cut array":     {`[{"a":1},{"b"`, []string{"1 " + errNotJSON.Error()}},
		"numbers":       {"[" + strings.Repeat("1,", mostValues) + "1]\n{}", []string{"1 " + errTooDense.Error(), "2 {}"}},
		"commas":        {commas, []string{"1 " + commas}},
		"long":          {strings.Repeat("x", maxDocument+1) + "\n{}", []string{"1 " + errTooLong.Error(), "2 {}"}},
	} {
		var got []string
		(&Reader{Stdin: strings.NewReader(c.saved)}).Documents(File{Path: "-"}, func(doc Document) {
			if doc.Err != nil {
				got = append(got, fmt.Sprint(doc.Line, " ", doc.Err))
			} else {
				got = append(got, fmt.Sprint(doc.Line, " ", doc.value))
			}
		})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// The records of a large export are parsed one at a time, and must read as those of a small one do.
func TestALargeExportGivesEveryRecord(t *testing.T) {
	const record = `{"attributes":[{"key":"n","value":{"intValue":%d}}]},`
	export := func(host string, records int) string {
		var list strings.Builder
		for n := range records {
			fmt.Fprintf(&list, record, n)
		}
		return `{"scopeLogs":[{"logRecords":[` + strings.TrimSuffix(list.String(), ",") + `]}],` +
			`"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"` + host + `"}}]}}`
	}
	const many = mostValues / 4
	large := `{"resourceLogs":[` + export("a", many) + "," + export("b", 2) + "]}"
	for saved, want := range map[string]map[string]int{
		large: {"a": many, "b": 2}, "[" + large + "]": {"a": many, "b": 2}, large[:len(large)-1]: {errNotJSON.Error(): 1},
		strings.Replace(large, "resourceLogs", "resourceSpans", 1): {},
		strings.Replace(large, "resourceLogs", "x", 1):             {errTooDense.Error(): 1},
	} {
		got := map[string]int{}
		(&Reader{Stdin: strings.NewReader(saved)}).Documents(File{Path: "-"}, func(doc Document) {
			if !doc.Records(func(r Record) {
				if host := r.Get("host.name"); r.Get("n") == fmt.Sprint(got[host]) {
					got[host]++
				}
			}) {
				got[fmt.Sprint(doc.Err)]++
			}
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.20s: %s", saved, diff)
		}
	}
}

func TestRecordsOfAnExport(t *testing.T) {
	const export = `{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"one"}},` +
		`{"key":"stamp","value":{"stringValue":"old"}}]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"1798283161994000000",` +
		`"body":{"stringValue":"claude_code.start"},"attributes":[{"key":"stamp","value":{"stringValue":"new"}},` +
		`{"key":"n","value":{"intValue":7}},{"key":"sources","value":{"arrayValue":{}}}]}]}]}]}` + "\n{}\nbroken"
	var got []string
	(&Reader{Stdin: strings.NewReader(export)}).Documents(File{Path: "-"}, func(doc Document) {
		isExport := doc.Records(func(r Record) {
			sources, present := r.Attributes.List("sources")
			got = append(got, r.Event(), r.Get("host.name"), r.Get("stamp"), r.Resource.Get("stamp"), r.Get("n"),
				fmt.Sprint(sources, present), r.Time().Format(time.RFC3339Nano))
		})
		got = append(got, fmt.Sprint(isExport))
	})
	want := []string{"start", "one", "new", "old", "7", "[] true", "2026-12-26T11:06:01.994Z", "true", "false", "false"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
