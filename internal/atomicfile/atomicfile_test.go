package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestUpdatesAtOnceLoseNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a directory cannot be locked there")
	}
	const writers, updates = 8, 10
	path := filepath.Join(t.TempDir(), "settings.json")
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for done := 0; done < updates; {
				before, _ := os.ReadFile(path) // it is absent at first
				if _, err := Update(path, before, []byte(string(before)+"x"), 0o600); err == nil {
					done++
				} else if !errors.Is(err, ErrChanged) {
					t.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
	if got, err := os.ReadFile(path); string(got) != strings.Repeat("x", writers*updates) {
		t.Errorf("%d of %d updates were kept: %v", len(got), writers*updates, err)
	}
}
