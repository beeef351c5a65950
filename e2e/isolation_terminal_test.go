//go:build e2e && linux

package e2e

import (
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?<>]*[a-zA-Z]|\s`)

// screen is what a program has shown on its terminal, without codes or spaces.
type screen struct {
	mu    sync.Mutex
	shown []byte
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = append(s.shown, data...)
	return len(data), nil
}

func (s *screen) await(t *testing.T, text string) {
	t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		s.mu.Lock()
		shown := string(terminalCodes.ReplaceAll(s.shown, nil))
		s.mu.Unlock()
		if strings.Contains(shown, strings.ReplaceAll(text, " ", "")) {
			return
		} else if time.Now().After(end) {
			t.Fatalf("the client never showed %q:\n%s", text, shown)
		}
	}
}

func onTerminal(t *testing.T, cmd *exec.Cmd) (*screen, io.Writer) {
	t.Helper()
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	s := &screen{}
	go func() { _, _ = io.Copy(s, terminal) }()
	return s, terminal
}

// reachesItsPrompt answers the interactive client's questions, has it do a task, and leaves.
func (l *lab) reachesItsPrompt(t *testing.T, launch func(args ...string) *exec.Cmd) {
	t.Helper()
	const up, down, enter = "\x1b[A", "\x1b[B", "\r"
	l.model.Store(&jail.API{Calls: []jail.Call{bash("echo $((6 * 7)) >answer")}})
	cmd := launch("claude")
	s, keyboard := onTerminal(t, cmd)
	for _, step := range [][]string{
		{"I trust this folder", down, enter}, {"use this API key", up, enter}, {"Yes, I accept", down, enter},
		{"bypass permissions on", jail.Prompt, enter}, {"done", "/exit", enter},
	} {
		s.await(t, step[0])
		for _, keys := range step[1:] {
			time.Sleep(700 * time.Millisecond) // the client ignores keys that come just after a question
			_, err := io.WriteString(keyboard, keys)
			must(t, err)
		}
	}
	must(t, cmd.Wait())
	if answer := readFile(t, l.path(labProject, "answer")); string(answer) != "42\n" {
		t.Errorf("the task left %q in the workspace", answer)
	}
}
