package usage

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const oneCall = `{"tool":"Bash","input":{"command":"ls"}}` + "\n"

// directory makes files, and a link for each content that starts with "-> ".
func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func passedOver(reading Reading) map[string]string {
	reasons := map[string]string{}
	for _, passed := range reading.PassedOver {
		for _, file := range passed.Files {
			reasons[filepath.Base(file)] = passed.Reason
		}
	}
	return reasons
}

func TestFilesWalksDirectories(t *testing.T) {
	t.Chdir(directory(t, map[string]string{
		"b.jsonl": "", "a/c.gz": "", ".DS_Store": "", ".git/config": "", ".claude/d.jsonl": "", ".e.json": "",
	}))
	var files []File
	err := Walk([]string{".", "-"}, func(file File) { files = append(files, file) })
	var got []string
	for _, file := range files {
		got = append(got, filepath.ToSlash(file.Path))
	}
	if diff := cmp.Diff([]string{".claude/d.jsonl", ".e.json", "a/c.gz", "b.jsonl", "-"}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if err := Walk([]string{"missing"}, func(File) {}); err == nil {
		t.Error("a missing path is no error")
	}
}

// Root may read any directory, so this one goes between being found and being read.
func TestADirectoryThatCannotBeReadIsNamed(t *testing.T) {
	dir := t.TempDir()
	info, err := os.Stat(dir)
	if err = errors.Join(err, os.Remove(dir)); err != nil {
		t.Fatal(err)
	}
	var files []File
	l := listing{func(file File) { files = append(files, file) }, map[string]bool{}}
	if l.add(File{Path: dir, target: dir, info: info}); len(files) != 1 || !errors.Is(files[0].fault, os.ErrNotExist) {
		t.Errorf("listed %+v", files)
	}
}

func TestLinksAreFollowedOnceOrNamed(t *testing.T) {
	dir := directory(t, map[string]string{
		"in/a.jsonl": oneCall, "out/b.jsonl": oneCall, "hidden/c.jsonl": oneCall, "beside.jsonl": oneCall,
		"in/latest.jsonl": "-> a.jsonl", "in/one": "-> ../out", "in/two": "-> ../out", "in/.claude": "-> ../hidden", "out/back": "-> ../in",
		"in/up": "-> ..", "in/gone": "-> nowhere",
	})
	_, reading := read(t, "", filepath.Join(dir, "in"))
	want := map[string]string{"up": errLoop.Error(), "gone": "no such file or directory"}
	if diff := cmp.Diff(want, passedOver(reading)); diff != "" || reading.Calls != 3 {
		t.Errorf("%d of 3 calls; %s", reading.Calls, diff)
	}
}

func TestAnArchiveIsNamedAndNotRead(t *testing.T) {
	const calls = "\n" + oneCall + oneCall
	var zipped bytes.Buffer
	zipper := zip.NewWriter(&zipped)
	stored, _ := zipper.CreateHeader(&zip.FileHeader{Name: "calls.jsonl", Method: zip.Store})
	_, _ = stored.Write([]byte(calls))
	_ = zipper.Close()
	tarred := func(name string) string {
		var packed bytes.Buffer
		writer := tar.NewWriter(&packed)
		_ = writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(calls))})
		_, _ = writer.Write([]byte(calls))
		_ = writer.Close()
		return packed.String()
	}
	files, want := map[string]string{"good.jsonl": oneCall, "notes.txt": "no calls", "empty": ""}, map[string]string{"notes.txt": otherKind}
	for name, c := range map[string]struct{ content, packing string }{
		"a.zip": {zipped.String(), "zip"}, "b.jsonl": {zipped.String(), "zip"}, "c.gz": {gzipped(zipped.String()), "zip inside gzip"},
		"d.tar": {tarred("a"), "tar"}, "e.tgz": {gzipped(tarred(strings.Repeat("é", 200))), "tar inside gzip"},
		"f.xz": {"\xfd7zXZ\x00" + calls, "xz"}, "h.gz.gz": {gzipped(gzipped(calls)), "gzip inside gzip"},
	} {
		files[name], want[name] = c.content, "packed with "+c.packing+"; unpack it first"
	}
	dir := directory(t, files)
	_, reading := read(t, "", dir)
	if diff := cmp.Diff(want, passedOver(reading)); diff != "" || reading.Calls != 1 || len(reading.Lost) > 0 {
		t.Errorf("%+v\n%s", reading, diff)
	}
	_, err := Source{Paths: []string{filepath.Join(dir, "d.tar")}}.Calls(func(Call) { t.Error("a call was read") })
	if err == nil || !strings.HasSuffix(err.Error(), "d.tar: "+want["d.tar"]) {
		t.Errorf("an archive by itself gives %v", err)
	}
}

func TestWhatIsWrittenWhileReadingIsNotRead(t *testing.T) {
	for name, c := range map[string]struct {
		before  string
		isKnown bool
	}{"written through a pipe": {"", false}, "appended to": {oneCall, true}} {
		dir := directory(t, map[string]string{"a.jsonl": oneCall + oneCall, "merged.jsonl": c.before})
		merged, err := os.OpenFile(filepath.Join(dir, "merged.jsonl"), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Fatal(err)
		}
		source, written := Source{Paths: []string{dir}}, 0
		if c.isKnown {
			source.Output, _ = merged.Stat()
		}
		reading, err := source.Calls(func(Call) {
			if written++; written < 10 {
				_, _ = merged.WriteString(oneCall)
			}
		})
		if err = errors.Join(err, merged.Close()); err != nil || reading.Calls != 2 {
			t.Errorf("%s: %d of 2 calls (%v)", name, reading.Calls, err)
		}
	}
}
