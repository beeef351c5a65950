// Package usage reads what the client records about its work: transcripts and telemetry. Everything is streamed.
package usage

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ccfleet/ccfleet/internal/text"
)

// maxDocument bounds memory. A transcript's line with an image in it, or a collector's largest batch, is well below it.
const maxDocument = 64 << 20

var errTooLong = fmt.Errorf("longer than %d MiB", maxDocument>>20)

// ErrEmpty is the Err of a file that holds nothing but white space.
var ErrEmpty = errors.New("the file is empty")

// A Document is one JSON value of a file. It, and all that is read from it but strings, is valid only during the visit.
type Document struct {
	File string
	Line int
	// Data is the document in UTF-8.
	Data []byte
	// Err says why the document, or the rest of the file, could not be read. It neither names nor quotes the file.
	Err error
	// unread is set if Err kept the whole file from being read.
	unread bool
	value  *fastjson.Value
	// resource is set if value is one log record of a large export.
	resource *fastjson.Value
}

// Value returns the parsed document. It is nil if Err is set.
func (d Document) Value() *fastjson.Value { return d.value }

// A Reader reads files one after another, and reuses its buffers. The zero value is ready, but for standard input.
type Reader struct {
	// Stdin is what text.StandardInput names.
	Stdin io.Reader
	// Other, if set, may read a file's text in place of Documents. It reports whether it did, and otherwise only peeks.
	Other func(name string, text *bufio.Reader) bool

	raw, unzipped, decoded *bufio.Reader
	scanner                scanner
	parser, resourceParser fastjson.Parser
}

// Documents visits the JSON values of a file, plain or gzipped, in UTF-8 or UTF-16. A value fills a line, is indented
// over several, or is an item of an array of objects. Damage is a visit with Err set, and reading goes on if it can.
func (r *Reader) Documents(file File, visit func(Document)) {
	name, input, err := text.ShownName(file.Path), r.Stdin, file.fault
	if err == nil && file.Path != text.StandardInput {
		var opened *os.File
		if opened, err = os.Open(file.Path); err == nil {
			defer opened.Close()
		}
		// What a file gains after it was listed may be this program's own output, which would never end.
		if input = opened; file.info != nil && file.info.Mode().IsRegular() {
			input = io.LimitReader(opened, file.info.Size())
		}
	}
	s := &r.scanner
	if *s = (scanner{line: 1, data: s.data}); err == nil {
		s.Reader, err = r.decode(input)
	}
	if err != nil {
		visit(Document{File: name, Line: 1, Err: text.WithoutPath(err), unread: true})
	} else if r.Other != nil && r.Other(name, s.Reader) {
		return
	}
	for first := true; err == nil || errors.Is(err, errNotJSON); first = false {
		doc := Document{File: name}
		doc.Line, err = s.next()
		switch doc.Data = bytes.TrimSpace(s.data); {
		case err != nil && !errors.Is(err, io.EOF):
			doc.Err = text.WithoutPath(err)
		case len(s.data) > maxDocument:
			doc.Err = errTooLong
		case len(s.data) > 0:
			r.split(doc, visit)
			continue
		case first:
			doc.Line, doc.Err = 1, ErrEmpty
		default:
			continue
		}
		visit(doc)
	}
}

// decode undoes gzip and UTF-16, and refuses a file that is packed in any other way.
func (r *Reader) decode(input io.Reader) (*bufio.Reader, error) {
	if r.raw == nil {
		r.raw, r.unzipped, r.decoded = bufio.NewReaderSize(nil, 1<<16), bufio.NewReaderSize(nil, 1<<16), bufio.NewReaderSize(nil, 1<<16)
	}
	r.raw.Reset(input)
	plain, within := r.raw, ""
	if magic, _ := r.raw.Peek(2); string(magic) == "\x1f\x8b" {
		unzipper, err := gzip.NewReader(r.raw)
		if err != nil {
			return nil, err
		}
		r.unzipped.Reset(unzipper)
		plain, within = r.unzipped, " inside gzip"
	}
	// An error in reading comes again with the next read.
	head, _ := plain.Peek(plain.Size())
	// Plain JSON needs neither the tests below nor the decoder, whose buffers cost more than reading a small file.
	if bytes.HasPrefix(head, []byte("{")) {
		r.decoded.Reset(&lineEnds{Reader: plain})
		return r.decoded, nil
	}
	// A collector that writes anything but plain JSON puts four bytes of length before each batch. In protobuf, that starts with 0x0a.
	switch packed, batch := packing(head), head[min(4, len(head)):]; {
	case packed == "zstd":
		return nil, fmt.Errorf("packed with zstd%s; unpack it first. If a collector wrote it, %s", within, noCompression)
	case packed != "":
		return nil, fmt.Errorf("packed with %s%s; unpack it first", packed, within)
	case len(batch) > 0 && head[0] == 0 && packing(batch) == "zstd":
		return nil, errors.New("a collector's output in batches of zstd; " + noCompression)
	case len(batch) > 0 && head[0] == 0 && batch[0] == 0x0a:
		return nil, errors.New(`a collector's output in protobuf; set "format: json" in its file exporter`)
	}
	r.decoded.Reset(&lineEnds{Reader: transform.NewReader(plain, unicode.BOMOverride(transform.Nop))})
	return r.decoded, nil
}

const noCompression = `remove "compression: zstd" from its file exporter`

var signatures = map[string]string{
	"PK\x03\x04": "zip", "PK\x05\x06": "zip", "PK\x07\x08": "zip", "\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zstd", "P*M\x18": "zstd",
	"BZh": "bzip2", "7z\xbc\xaf": "7z", "Rar!\x1a": "rar", "\x04\x22\x4d\x18": "lz4", "\x1f\x8b": "gzip", "07070": "cpio",
}

// packing names the archive or compression that a file starts as, or returns "".
func packing(head []byte) string {
	for signature, name := range signatures {
		if bytes.HasPrefix(head, []byte(signature)) {
			return name
		}
	}
	if _, err := tar.NewReader(bytes.NewReader(head)).Next(); err == nil {
		return "tar"
	}
	return ""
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
