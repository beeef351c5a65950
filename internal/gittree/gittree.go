// Package gittree reads the files of one git revision, with no checkout.
package gittree

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	maxLinks    = 40
	maxLinkSize = 4096
	maxTreeSize = 64 << 20

	modeDirectory = "40000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Revision is an open revision of the repository around the working directory. It is not safe for concurrent use.
type Revision struct {
	// Prefix is the working directory's path in the repository.
	Prefix string

	root        Entry
	directories map[string][]Entry // by object
	git         *exec.Cmd
	requests    io.WriteCloser
	replies     *bufio.Reader
}

// Entry is a file, directory, link or submodule.
type Entry struct {
	Name string
	// Path is where it lies in the repository, with no links on the way. Only Resolve sets it.
	Path         string
	mode, object string
}

// IsDir reports whether the entry is a directory.
func (e Entry) IsDir() bool { return e.mode == modeDirectory }

// Open starts reading the revision that ref names.
func Open(ref string) (*Revision, error) {
	find := exec.Command("git", "rev-parse", "--show-prefix", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	var complaint strings.Builder
	find.Stderr = &complaint
	output, err := find.Output()
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit) && complaint.Len() > 0:
		return nil, errors.New("git: " + strings.TrimSpace(complaint.String()))
	case errors.As(err, &exit):
		return nil, fmt.Errorf("git has no revision %q; in a shallow clone, fetch it first", ref)
	case err != nil:
		return nil, err
	}
	lines := strings.TrimSuffix(string(output), "\n")
	cut := strings.LastIndexByte(lines, '\n')
	r := &Revision{
		Prefix: lines[:max(cut, 0)], root: Entry{Path: ".", mode: modeDirectory, object: lines[cut+1:]},
		directories: map[string][]Entry{}, git: exec.Command("git", "cat-file", "--batch"),
	}
	if r.requests, err = r.git.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := r.git.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.replies = bufio.NewReader(replies)
	return r, r.git.Start()
}

// Close ends the git process.
func (r *Revision) Close() error { return errors.Join(r.requests.Close(), r.git.Wait()) }

// Read returns an entry's first limit bytes.
func (r *Revision) Read(e Entry, limit int64) ([]byte, error) {
	if _, err := fmt.Fprintln(r.requests, e.object); err != nil {
		return nil, err
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header = strings.TrimSpace(header)
	size, err := strconv.ParseInt(header[strings.LastIndexByte(header, ' ')+1:], 10, 64)
	if err != nil {
		return nil, fmt.Errorf("git cannot read %s: %s", e.Name, header)
	}
	data := make([]byte, min(size, limit))
	if _, err = io.ReadFull(r.replies, data); err == nil {
		_, err = io.CopyN(io.Discard, r.replies, size-int64(len(data))+1) // a newline ends the reply
	}
	return data, err
}

// List returns a directory's entries, sorted by name.
func (r *Revision) List(dir Entry) ([]Entry, error) {
	if entries, known := r.directories[dir.object]; known {
		return entries, nil
	}
	data, err := r.Read(dir, maxTreeSize)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for hashSize := len(dir.object) / 2; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < hashSize || len(data) == maxTreeSize {
			return nil, fmt.Errorf("the git directory %s is damaged or too large", dir.Path)
		}
		entries = append(entries, Entry{Name: name, mode: strings.TrimLeft(mode, "0"), object: hex.EncodeToString(rest[:hashSize])})
		data = rest[hashSize:]
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	r.directories[dir.object] = entries
	return entries, nil
}

// Resolve returns the entry at a slash-separated path from the repository's top, following links.
// The error is fs.ErrNotExist only where a checkout would have nothing there either.
func (r *Revision) Resolve(name string) (Entry, error) {
	trail, rest, links := []Entry{r.root}, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next, dir := rest[0], trail[len(trail)-1]
		rest = rest[1:]
		switch {
		case !dir.IsDir():
			return Entry{}, fmt.Errorf("%s: %s is not a directory", name, dir.Path)
		case next == "" || next == ".":
			continue
		case next == ".." && len(trail) == 1:
			return Entry{}, fmt.Errorf("%s leads out of the repository, where git has no history", name)
		case next == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entry, err := r.child(dir, next)
		if err != nil {
			return Entry{}, fmt.Errorf("%s: %w", name, err)
		}
		if entry.mode != modeLink {
			trail = append(trail, entry)
			continue
		}
		target, err := r.Read(entry, maxLinkSize)
		switch links++; {
		case err != nil:
			return Entry{}, err
		case links > maxLinks:
			return Entry{}, fmt.Errorf("%s: too many levels of symbolic links", name)
		case path.IsAbs(string(target)):
			return Entry{}, fmt.Errorf("%s leads out of the repository, where git has no history", name)
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (r *Revision) child(dir Entry, name string) (Entry, error) {
	entries, err := r.List(dir)
	if err != nil {
		return Entry{}, err
	}
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, fs.ErrNotExist
	}
	entry := entries[i]
	if entry.Path = path.Join(dir.Path, name); entry.mode == modeSubmodule {
		return Entry{}, fmt.Errorf("%s is a submodule, whose files this repository does not hold; compare two checkouts", entry.Path)
	}
	return entry, nil
}
