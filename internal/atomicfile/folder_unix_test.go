//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// fillWith writes 20 files, which all have names that start with mark.
func fillWith(mark string) func(string) error {
	return func(staged string) (err error) {
		for i := range 20 {
			err = errors.Join(err, os.WriteFile(filepath.Join(staged, mark+strconv.Itoa(i)), nil, 0o644))
		}
		return err
	}
}

// wantWhole requires dir to hold the files of one writer, and to have nothing beside it. It returns that writer's mark.
func wantWhole(t *testing.T, dir string) string {
	t.Helper()
	files, _ := os.ReadDir(dir)
	beside, _ := os.ReadDir(filepath.Dir(dir))
	if len(files) != 20 || files[0].Name()[0] != files[19].Name()[0] || len(beside) != 1 {
		t.Fatalf("the folder holds %v, and its parent %v", files, beside)
	}
	return files[0].Name()[:1]
}

func TestWritersOfOneFolderTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	var writers sync.WaitGroup
	for _, mark := range strings.Fields("a b c d e f g h") {
		writers.Go(func() {
			if err := ReplaceDir(dir, fillWith(mark)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantWhole(t, dir)
}

func TestASignalLeavesTheOldFolderAndNothingElse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	if err := ReplaceDir(dir, fillWith("a")); err != nil {
		t.Fatal(err)
	}
	for _, ending := range endings {
		err := ReplaceDir(dir, func(staged string) error {
			err := errors.Join(fillWith("b")(staged), syscall.Kill(os.Getpid(), ending.(syscall.Signal)))
			time.Sleep(200 * time.Millisecond) // a signal arrives on another thread
			return err
		})
		if mark := wantWhole(t, dir); err == nil || mark != "a" {
			t.Errorf("%v: the folder is %s's, and the error %v", ending, mark, err)
		}
	}
}
