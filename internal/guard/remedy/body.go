package remedy

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// moveBody answers a PreToolUse event. It gives no decision, so the rules still judge the new line, and a person still confirms it.
func moveBody(input map[string]json.RawMessage, stdout io.Writer) error {
	var line string
	_ = json.Unmarshal(input["command"], &line) // the guard refuses anything but a string
	before, body, after, found := CutBody(line)
	if !found {
		return nil
	}
	cache, err := os.UserCacheDir() // no sandboxed command can write there, and so change the text after a person has agreed
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "ccfleet-guard", "bodies")
	kept, _ := os.ReadDir(dir)
	for _, file := range kept {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.Remove(filepath.Join(dir, file.Name())) // the next run tries again
		}
	}
	file, err := store(dir, strconv.Itoa(os.Getpid()), body)
	if err != nil {
		return err
	}
	input["command"], _ = json.Marshal(before + shell.Quote(file) + after) // a string always encodes
	type specific struct {
		Event string                     `json:"hookEventName"`
		Input map[string]json.RawMessage `json:"updatedInput"`
	}
	return json.NewEncoder(stdout).Encode(struct {
		Shown    string   `json:"systemMessage"`
		Specific specific `json:"hookSpecificOutput"`
	}{"The text to be posted:\n" + body, specific{"PreToolUse", input}})
}

// posts matches the start of the commands whose body can move to a file.
var posts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^gh (pr (create|comment|edit)|api repos/\S+/replies) `)
})

// CutBody finds a body for gh that would keep the line in the sandbox: one in a here-document, or with a backtick.
// With the name of a file that holds the body between before and after, the line does the same.
// The line must be that command alone, or follow a command of git's.
func CutBody(line string) (before, body, after string, found bool) {
	if !strings.Contains(line, "gh ") || !strings.ContainsAny(line, "`$\n") {
		return "", "", "", false
	}
	file, err := shell.Parse(line)
	if err != nil || len(file.Stmts) != 1 {
		return "", "", "", false
	}
	last := file.Stmts[0]
	if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt && strings.HasPrefix(line, "git ") {
		last = chain.Y
	}
	call, ok := last.Cmd.(*syntax.CallExpr)
	if !ok || !posts().MatchString(shell.Source(line, call)) {
		return "", "", "", false
	}
	for i, option := range call.Args[:len(call.Args)-1] {
		value := call.Args[i+1]
		text, known := textOf(value)
		before, after = line[:option.Pos().Offset()], line[value.End().Offset():]
		field, isBody := strings.CutPrefix(text, "body=")
		switch name := option.Lit(); {
		case name == "--body" || name == "-b":
			return before + "--body-file ", text, after, known
		case (name == "-f" || name == "--raw-field") && isBody:
			return before + "-F body=@", field, after, known
		}
	}
	return "", "", "", false
}

// textOf returns a word's text, and whether that is the same in every run. Of expansions it knows only $(cat <<END ... END).
func textOf(word *syntax.Word) (text string, known bool) {
	known = !strings.ContainsAny(word.Lit(), "*?[{~")
	unknown := func(syntax.WordPart, bool) string {
		known = false
		return ""
	}
	text = shell.Unquote(word, func(part syntax.WordPart, quoted bool) string {
		document := shell.CatDocument(part)
		if !quoted || document == nil || document.Op != syntax.Hdoc {
			return unknown(part, quoted)
		}
		return strings.TrimRight(shell.Document(document, unknown), "\n")
	})
	return text, known
}
