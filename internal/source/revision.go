package source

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
	"sync"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	maxLinks    = 40
	maxTreeSize = 64 << 20

	modeDirectory = "40000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// revision reads one revision of the repository around the working directory, with no checkout. It is safe for concurrent use.
type revision struct {
	prefix string // the working directory's path in the repository
	root   entry

	contents    parallel.TryMemo[string, []byte]  // by object
	directories parallel.TryMemo[string, []entry] // by object

	asking   sync.Mutex
	git      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// entry is a file, directory, link or submodule.
type entry struct {
	name, mode, object string
	// path is where it lies in the repository, with no links on the way. Only resolve sets it.
	path string
}

// openRevision starts reading the revision that ref names.
func openRevision(ref string) (*revision, error) {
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
	r := &revision{
		prefix: lines[:max(cut, 0)], root: entry{path: ".", mode: modeDirectory, object: lines[cut+1:]},
		git: exec.Command("git", "cat-file", "--batch"),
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
func (r *revision) Close() error { return errors.Join(r.requests.Close(), r.git.Wait()) }

// read returns an entry's content. A file is cut at text.MaxRead, which is above every limit on a policy's files.
func (r *revision) read(e entry) ([]byte, error) {
	return r.contents.Try(e.object, func() ([]byte, error) { return r.ask(e, text.MaxRead) })
}

// ask has git print an object, and returns its first limit bytes.
func (r *revision) ask(e entry, limit int64) ([]byte, error) {
	r.asking.Lock()
	defer r.asking.Unlock()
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
		return nil, fmt.Errorf("git cannot read %s: %s", e.name, header)
	}
	data := make([]byte, min(size, limit))
	if _, err = io.ReadFull(r.replies, data); err == nil {
		_, err = io.CopyN(io.Discard, r.replies, size-int64(len(data))+1) // a newline ends the reply
	}
	return data, err
}

// list returns a directory's entries, sorted by name.
func (r *revision) list(dir entry) ([]entry, error) {
	return r.directories.Try(dir.object, func() ([]entry, error) { return r.parseTree(dir) })
}

func (r *revision) parseTree(dir entry) ([]entry, error) {
	data, err := r.ask(dir, maxTreeSize)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for hashSize := len(dir.object) / 2; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < hashSize || len(data) == maxTreeSize {
			return nil, fmt.Errorf("the git directory %s is damaged or too large", dir.path)
		}
		entries = append(entries, entry{name: name, mode: strings.TrimLeft(mode, "0"), object: hex.EncodeToString(rest[:hashSize])})
		data = rest[hashSize:]
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, nil
}

// resolve returns the entry at a slash-separated path from the repository's top, following links.
// The error is fs.ErrNotExist only where a checkout would have nothing there either.
func (r *revision) resolve(name string) (entry, error) {
	trail, rest, links := []entry{r.root}, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next, dir := rest[0], trail[len(trail)-1]
		rest = rest[1:]
		switch {
		case dir.mode != modeDirectory:
			return entry{}, fmt.Errorf("%s: %s is not a directory", name, dir.path)
		case next == "" || next == ".":
			continue
		case next == ".." && len(trail) == 1:
			return entry{}, fmt.Errorf("%s leads out of the repository, where git has no history", name)
		case next == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		found, err := r.child(dir, next)
		if err != nil {
			return entry{}, fmt.Errorf("%s: %w", name, err)
		}
		if found.mode != modeLink {
			trail = append(trail, found)
			continue
		}
		target, err := r.read(found)
		switch links++; {
		case err != nil:
			return entry{}, err
		case links > maxLinks:
			return entry{}, fmt.Errorf("%s: too many levels of symbolic links", name)
		case path.IsAbs(string(target)):
			return entry{}, fmt.Errorf("%s leads out of the repository, where git has no history", name)
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (r *revision) child(dir entry, name string) (entry, error) {
	entries, err := r.list(dir)
	if err != nil {
		return entry{}, err
	}
	i, exists := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !exists {
		return entry{}, fs.ErrNotExist
	}
	found := entries[i]
	if found.path = path.Join(dir.path, name); found.mode == modeSubmodule {
		return entry{}, fmt.Errorf("%s is a submodule, whose files this repository does not hold; use a checkout", found.path)
	}
	return found, nil
}
