package status

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/text"
)

// maxTable is the most bytes of an MDM's export or a list of hosts. Unlike other evidence, a table is read whole.
const maxTable = 256 << 20

// ReadTable returns all of a table's bytes.
func ReadTable(input io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxTable+1))
	if len(data) > maxTable {
		return nil, fmt.Errorf("the table is larger than %d MiB; export fewer columns", maxTable>>20)
	}
	return data, err
}

// Read takes in the evidence at or below the paths. progress is called after each document, from any goroutine.
func (f *Fleet) Read(paths []string, stdin io.Reader, progress func()) error {
	files := make(chan usage.File, 256)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			reader := usage.Reader{Stdin: stdin, Other: f.readExport}
			for file := range files {
				reader.Documents(file, func(doc usage.Document) {
					f.addDocument(doc)
					progress()
				})
			}
		})
	}
	err := usage.Walk(paths, func(file usage.File) { files <- file })
	close(files)
	workers.Wait()
	return err
}

// readExport takes in a file if it is a table of hosts, and reports whether it was.
func (f *Fleet) readExport(file string, input *bufio.Reader) bool {
	head, _ := input.Peek(input.Size()) // an error comes again with the next read
	if head = bytes.TrimSpace(head); len(head) == 0 || head[0] == '{' || head[0] == '[' {
		return false
	}
	if table, _ := inventory.OpenTable(head, f.builds.Titles()); table == nil || len(table.Header) == 1 {
		return false
	}
	data, err := ReadTable(input)
	if table, fault := inventory.OpenTable(data, f.builds.Titles()); err != nil {
		f.Skip(file, 1, err.Error())
	} else if fault != nil {
		f.Skip(file, fault.Line, fault.Cause)
	} else {
		f.addExport(file, table)
	}
	return true
}

// addDocument takes in an export of telemetry, or a result of verify. Anything else is noted as skipped.
func (f *Fleet) addDocument(doc usage.Document) {
	err := doc.Err
	if err == nil && !doc.Records(func(r usage.Record) { f.addRecord(doc, r) }) {
		err = f.addVerification(doc)
	}
	if err != nil {
		f.Skip(doc.File, doc.Line, err.Error())
	}
}

func (f *Fleet) addVerification(doc usage.Document) error {
	r, err := parseVerification(doc.Value())
	if err != nil {
		return err
	} else if r.Host == "" && doc.File == text.ShownName(text.StandardInput) {
		return errors.New("a result of verify that names no host; save it as HOST.json")
	}
	stem := strings.TrimSuffix(filepath.Base(doc.File), ".gz")
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	e := f.builds.weigh(summarise(r))
	e.name, e.file, e.line = cmp.Or(r.Host, stem, doc.File), doc.File, doc.Line
	// Where the name may be shared, the file says whose result it is.
	switch label := inventory.FirstLabel(e.name); {
	case r.Host == "":
		e.twin = doc.File
	case e.machine != "" || strings.Contains(strings.ToLower(stem), label):
	case label == "localhost":
		e.twin = stem
	case e.state != result.Current && doc.Line == 1 && exists(filepath.Join(filepath.Dir(doc.File), filepath.Base(e.name)+".json")):
		e.twin = stem // that host has a file of its own beside this one
	}
	f.add(e)
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
