package pack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/blakesmith/ar"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// inOrder returns a .deb with its files in the order of installation. nfpm sorts them by name, which puts the policy
// before its guard; dpkg installs them in the archive's order, and removes them in the reverse.
func (p *Package) inOrder(deb []byte) ([]byte, error) {
	var out bytes.Buffer
	reader, writer := ar.NewReader(bytes.NewReader(deb)), ar.NewWriter(&out)
	_ = writer.WriteGlobalHeader() // a buffer takes everything
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return out.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(reader)
		if err == nil && header.Name == "data.tar" {
			body, err = p.reorder(body)
			header.Name, header.Size = "data.tar.gz", int64(len(body))
		}
		if err = cmp.Or(err, writer.WriteHeader(header)); err != nil {
			return nil, err
		}
		_, _ = writer.Write(body)
	}
}

func (p *Package) reorder(archive []byte) ([]byte, error) {
	type member struct {
		header *tar.Header
		body   []byte
		rank   int // -1 for a directory
	}
	var members []member
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		body, readErr := io.ReadAll(reader)
		if err = cmp.Or(err, readErr); err != nil {
			return nil, err
		}
		rank := slices.IndexFunc(p.files, func(file result.File) bool { return "./"+file.Path == header.Name })
		members = append(members, member{header, body, rank})
	}
	slices.SortStableFunc(members, func(a, b member) int { return a.rank - b.rank })
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	writer := tar.NewWriter(compressor)
	for _, m := range members {
		if err := writer.WriteHeader(m.header); err != nil {
			return nil, err
		}
		_, _ = writer.Write(m.body) // Close reports a short one
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return out.Bytes(), err
}
