package remedy

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	input["command"], _ = json.Marshal(before + "--body-file " + quote(file) + after) // a string always encodes
	type specific struct {
		Event string                     `json:"hookEventName"`
		Input map[string]json.RawMessage `json:"updatedInput"`
	}
	return json.NewEncoder(stdout).Encode(struct {
		Shown    string   `json:"systemMessage"`
		Specific specific `json:"hookSpecificOutput"`
	}{"The pull request's description:\n" + body, specific{"PreToolUse", input}})
}

// CutBody finds the option that gives gh pr create its body in a here-document, which would keep the line in the sandbox.
// It returns the text before and after that option. The line must be that command, perhaps after some of git push or git fetch.
func CutBody(line string) (before, body, after string, found bool) {
	if !strings.Contains(line, "<<") || !strings.Contains(line, "gh pr create") {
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
	if !ok || !strings.HasPrefix(shell.Source(line, call), "gh pr create ") {
		return "", "", "", false
	}
	for i, word := range call.Args[:len(call.Args)-1] {
		if value := call.Args[i+1]; slices.Contains([]string{"--body", "-b"}, word.Lit()) {
			body, found = documentIn(value)
			return line[:word.Pos().Offset()], body, line[value.End().Offset():], found
		}
	}
	return "", "", "", false
}

// documentIn returns the text of a word of the form "$(cat <<'END' ... END)", if the shell would expand nothing in it.
func documentIn(word *syntax.Word) (string, bool) {
	quoted := only[*syntax.DblQuoted](word.Parts)
	if quoted == nil {
		return "", false
	}
	inner := only[*syntax.CmdSubst](quoted.Parts)
	if inner == nil || len(inner.Stmts) != 1 || len(inner.Stmts[0].Redirs) != 1 {
		return "", false
	}
	cat, isCall := inner.Stmts[0].Cmd.(*syntax.CallExpr)
	document := inner.Stmts[0].Redirs[0]
	if !isCall || len(cat.Assigns) > 0 || len(cat.Args) != 1 || cat.Args[0].Lit() != "cat" || document.Op != syntax.Hdoc || document.Hdoc == nil {
		return "", false
	}
	text := only[*syntax.Lit](document.Hdoc.Parts)
	if isQuoted := document.Word.Lit() == ""; text == nil || !isQuoted && strings.Contains(text.Value, `\`) {
		return "", false
	}
	return strings.TrimRight(text.Value, "\n"), true
}

// only returns the one part, if there is just one and it has that type.
func only[T syntax.WordPart](parts []syntax.WordPart) (part T) {
	if len(parts) == 1 {
		part, _ = parts[0].(T)
	}
	return part
}
