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
		"empty":         {"", []string{"1 " + ErrEmpty.Error()}},
		"blank":         {"\uFEFF \r\n\n", []string{"1 " + ErrEmpty.Error()}},
		"empty gzip":    {gzipped(""), []string{"1 " + ErrEmpty.Error()}},
		"joined":        {"\uFEFF{}\n\uFEFF{}\n", []string{"1 {}", "2 {}"}},
		"cut line":      {"{\"a\":\"sec\n{}\n", []string{"1 " + errNotJSON.Error(), "2 {}"}},
		"cut indented":  {"{\n  \"a\": 1,\n{}\n", []string{"1 " + errNotJSON.Error(), "3 {}"}},
		"cut gzip":      {strings.TrimSuffix(gzipped("{}\n"), "\x00"), []string{"1 {}", "2 unexpected EOF"}},
		"only the mark": {"\x1f\x8b", []string{"1 unexpected EOF"}},
		"deep":          {strings.Repeat("[", 1<<20), []string{"1 " + errNotJSON.Error()}},
		"array":         {"[\n{\"a\":1},\n{}\n]\n[1]", []string{`2 {"a":1}`, "3 {}", "5 [1]"}},
		"cut array":     {`[{"a":1},{"b"`, []string{`1 {"a":1}`, "1 " + errNotJSON.Error()}},

		"joined, indented":    {"{\n}\n\uFEFF{\n \"a\": 1\n}\uFEFF{\n}{\n}", []string{"1 {}", `3 {"a":1}`, "5 {}", "6 {}"}},
		"joined in a line":    {"{\"a\":1}\uFEFF{\"b\":2}\n{\"c\":\"\uFEFF\"}", []string{`1 {"a":1}`, `1 {"b":2}`, "2 {\"c\":\"\uFEFF\"}"}},
		"joined in UTF-16":    {wide + wide[:2] + "{\x00}\x00", append(whole[:3:3], "7 {}")},
		"joined after a cut":  {"{\n \"a\": 1,\n\uFEFF{\n}", []string{"1 " + errNotJSON.Error(), "3 {}"}},
		"joined arrays":       {"[{}]\uFEFF[\n  {\n  }\n]\n", []string{"1 {}", "2 {}"}},
		"brackets in strings": {`[{"a":"]}\\"},{"b":"\"{"}, null,"x,"]`, []string{`1 {"a":"]}\\"}`, `1 {"b":"\"{"}`, "1 null", `1 "x,"`}},
		"unclosed array":      {"\n[\n  {},\n", []string{"3 {}", "2 " + errNotJSON.Error()}},
		"cut in an array":     {"[\n  {\n    \"a\": \"b\n{}", []string{"2 " + errNotJSON.Error(), "4 {}"}},
		"cut at the end":      {"{\n  \"a\": 1", []string{"1 " + errNotJSON.Error()}},

		"numbers": {"[" + strings.Repeat("1,", mostValues) + "1]\n{}", []string{"1 " + errTooDense.Error(), "2 {}"}},
		"commas":  {commas, []string{"1 " + commas}},
		"long":    {strings.Repeat("x", maxDocument+1) + "\n{}", []string{"1 " + errTooLong.Error(), "2 {}"}},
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

func TestAnArrayMayBeLongerThanADocument(t *testing.T) {
	const items = 70
	item, lines := `{"a":"`+strings.Repeat("x", 1<<20)+`"}`, 0
	saved := "[" + strings.Repeat(item+",\n", items-1) + item + "]"
	(&Reader{Stdin: strings.NewReader(saved)}).Documents(File{Path: "-"}, func(doc Document) {
		if lines++; doc.Err != nil || doc.Line != lines || string(doc.Data) != item {
			t.Errorf("item %d: line %d, %v", lines, doc.Line, doc.Err)
		}
	})
	if lines != items || len(saved) <= maxDocument {
		t.Errorf("%d of %d items in %d bytes", lines, items, len(saved))
	}
}

// Release 0.165.0 of the collector wrote these files, and was restarted between the two events.
// It had examples/collector.yaml for json, and that with one setting changed for each of the others.
func TestWhatACollectorWrites(t *testing.T) {
	for name, want := range map[string]string{
		"json":        "laptop-1 laptop-2",
		"proto":       `a collector's output in protobuf; set "format: json" in its file exporter`,
		"zstd":        "a collector's output in batches of zstd; " + noCompression,
		"native-zstd": "packed with zstd; unpack it first. If a collector wrote it, " + noCompression,
	} {
		var got []string
		(&Reader{}).Documents(File{Path: "testdata/collector/" + name}, func(doc Document) {
			if !doc.Records(func(r Record) { got = append(got, r.Get("host.name")) }) {
				got = append(got, fmt.Sprint(doc.Err))
			}
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %s", name, got, want)
		}
	}
}

func TestOnlyAnEmptyListOfSourcesIsUnmanaged(t *testing.T) {
	for value, want := range map[string]string{
		`{"arrayValue":{"values":[{"stringValue":"file"}]}}`: "file false", `{"arrayValue":{}}`: " true",
		`{"stringValue":"file"}`: "file false", `{"stringValue":""}`: " true",
		`{"stringValue":"[\"remote\",\"file\"]"}`: "remote, file false", `{"stringValue":"[]"}`: " true",
		`{"stringValue":"remote,file"}`: "remote, file false", `{"kvlistValue":{}}`: " false",
	} {
		export := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"managed_settings_resolved","attributes":[` +
			`{"key":"managed_settings.sources","value":` + value + `}]}]}]}]}`
		var got string
		(&Reader{Stdin: strings.NewReader(export)}).Documents(File{Path: "-"}, func(doc Document) {
			doc.Records(func(r Record) {
				said, _ := r.SettingsReport()
				got = fmt.Sprint(said.Sources, " ", said.Unmanaged)
			})
		})
		if got != want {
			t.Errorf("%s: %q, want %q", value, got, want)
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
