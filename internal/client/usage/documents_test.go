package usage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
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
		"long":          {strings.Repeat("x", maxDocument+1) + "\n{}", []string{"1 " + errTooLong.Error(), "2 {}"}},
	} {
		var got []string
		(&Reader{Stdin: strings.NewReader(c.saved)}).Documents("-", func(doc Document) {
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

func TestFilesWalksDirectories(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.jsonl", "a/c.gz", ".DS_Store", ".git/config", ".claude/d.jsonl"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Files([]string{dir, "-"})
	want := []string{filepath.Join(dir, ".claude/d.jsonl"), filepath.Join(dir, "a/c.gz"), filepath.Join(dir, "b.jsonl"), "-"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if _, err := Files([]string{filepath.Join(dir, "missing")}); err == nil {
		t.Error("a missing path is no error")
	}
}

func TestRecordsOfAnExport(t *testing.T) {
	const export = `{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"one"}},` +
		`{"key":"stamp","value":{"stringValue":"old"}}]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"1798283161994000000",` +
		`"body":{"stringValue":"claude_code.start"},"attributes":[{"key":"stamp","value":{"stringValue":"new"}},` +
		`{"key":"n","value":{"intValue":7}},{"key":"sources","value":{"arrayValue":{}}}]}]}]}]}` + "\n{}\nbroken"
	var got []string
	(&Reader{Stdin: strings.NewReader(export)}).Documents("-", func(doc Document) {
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
