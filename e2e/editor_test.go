//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// Neovim gets no set-up but the manual's. testdata/neovim.lua edits the starters, and fails at the first thing that it misses.
func TestNeovimWithTheManualsSetUp(t *testing.T) {
	if os.Getenv("NVIM_BIN") == "" {
		t.Fatal("set NVIM_BIN to Neovim's binary, or run .ci/run")
	}
	home, work := t.TempDir(), filepath.Join(t.TempDir(), "our policy")
	setUp := regexp.MustCompile("(?s)```lua\n(.*?)```").FindSubmatch(readFile(t, repository, "docs/reference/editor.md"))
	writeFile(t, filepath.Join(home, ".config/nvim/init.lua"), string(setUp[1]))
	writeFile(t, filepath.Join(work, "steps.lua"), string(readFile(t, "testdata/neovim.lua")))
	succeed(t, ccfleet("init", filepath.Join(work, "profiles")))

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	nvim := exec.CommandContext(ctx, os.Getenv("NVIM_BIN"), "--headless", "-n", "-c", "luafile steps.lua")
	nvim.Dir, nvim.Env = work, []string{"HOME=" + home, "PATH=" + binDir}
	if got := succeed(t, nvim); got != "findings completion hover definition fix floor settings" {
		t.Errorf("the steps that passed: %s", got)
	}
}
