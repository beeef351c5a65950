// Package usage reads what the client records about its work: transcripts and telemetry. Everything is streamed.
package usage

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ccfleet/ccfleet/internal/text"
)

// maxDocument bounds memory. A transcript's line with an image in it, or a collector's largest batch, is well below it.
const maxDocument = 64 << 20

var (
	errNotJSON = errors.New("cut short, or not JSON")
	errTooLong = fmt.Errorf("longer than %d MiB", maxDocument>>20)
)

// A Document is one JSON value of a file. It, and all that is read from it but strings, is valid only during the visit.
type Document struct {
	File string
	Line int
	// Data is the document in UTF-8.
	Data []byte
	// Err says why the document, or the rest of the file, could not be read. It never quotes the file.
	Err   error
	value *fastjson.Value
}

// Files lists what the paths name: a file or text.StandardInput as it is, and the regular files below a directory in
// lexical order, but for hidden ones. A path that does not exist is an error.
func Files(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if path == text.StandardInput {
			files = append(files, path)
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, path)
			continue
		}
		// The trailing separator makes the walk follow a link that a person named.
		root := path + string(filepath.Separator)
		err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == ".git":
				return filepath.SkipDir
			case entry.IsDir() || entry.Name()[0] == '.':
				return nil
			}
			if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
				files = append(files, name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// A Reader reads files one after another, and reuses its buffers. The zero value is ready, but for standard input.
type Reader struct {
	// Stdin is what text.StandardInput names.
	Stdin io.Reader

	raw, decoded *bufio.Reader
	data         []byte
	parser       fastjson.Parser
}

// Documents visits the JSON values of a file, plain or gzipped, in UTF-8 or UTF-16. A value fills a line, or is
// indented over several between brackets that begin theirs. Damage is a visit with Err set, and reading goes on if it can.
func (r *Reader) Documents(file string, visit func(Document)) {
	input := r.Stdin
	if file != text.StandardInput {
		opened, err := os.Open(file)
		if err != nil {
			visit(Document{File: file, Line: 1, Err: errors.Unwrap(err)})
			return
		}
		defer opened.Close()
		input = opened
	}
	file = text.ShownName(file)
	lines, err := r.decode(input)
	for line := 0; err == nil; {
		doc := Document{File: file, Line: line + 1}
		var count int
		count, err = r.next(lines)
		line += count
		// Files that were joined keep their byte-order marks.
		doc.Data = bytes.TrimPrefix(bytes.TrimSpace(r.data), []byte("\uFEFF"))
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			doc.Err = err
		case len(r.data) > maxDocument:
			doc.Err = errTooLong
		case len(doc.Data) == 0:
			continue
		default:
			if doc.value, doc.Err = r.parser.ParseBytes(doc.Data); doc.Err != nil {
				doc.Err = errNotJSON
			}
		}
		visit(doc)
	}
	if lines == nil {
		visit(Document{File: file, Line: 1, Err: err})
	}
}

// decode undoes gzip and UTF-16.
func (r *Reader) decode(input io.Reader) (*bufio.Reader, error) {
	if r.raw == nil {
		r.raw, r.decoded = bufio.NewReaderSize(nil, 1<<16), bufio.NewReaderSize(nil, 1<<16)
	}
	r.raw.Reset(input)
	input = r.raw
	if magic, _ := r.raw.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if input, err = gzip.NewReader(r.raw); err != nil {
			return nil, err
		}
	}
	r.decoded.Reset(&lineEnds{Reader: transform.NewReader(input, unicode.BOMOverride(transform.Nop))})
	return r.decoded, nil
}

// lineEnds turns CRLF and CR into LF. JSON has neither inside a string.
type lineEnds struct {
	io.Reader
	afterCR bool
}

func (l *lineEnds) Read(buffer []byte) (int, error) {
	n, err := l.Reader.Read(buffer)
	if !l.afterCR && bytes.IndexByte(buffer[:n], '\r') < 0 {
		return n, err
	}
	kept := buffer[:0]
	for _, b := range buffer[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}

// next reads one document's text into r.data, and counts its lines. Past maxDocument it keeps no more.
func (r *Reader) next(lines *bufio.Reader) (count int, err error) {
	r.data = r.data[:0]
	for {
		start := len(r.data)
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			if part, err = lines.ReadSlice('\n'); len(r.data) <= maxDocument {
				r.data = append(r.data, part...)
			}
		}
		count++
		line := bytes.TrimRight(r.data[start:], " \t\r\n")
		opens, closes := string(line) == "{" || string(line) == "[", string(line) == "}" || string(line) == "]"
		if err != nil || count == 1 && !opens || closes {
			return count, err
		}
		// A new document at the margin shows that this one was cut.
		if ahead, _ := lines.Peek(1); string(ahead) == "{" && r.data[0] == '{' {
			return count, nil
		}
	}
}
