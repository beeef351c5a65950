package guard

import (
	"encoding/base64"
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// output returns what a program prints, as far as that can be told, and follows changes of directory.
func (s *scope) output(c command) string {
	switch name := c.name; {
	case listed("cd", name):
		s.changeDirectory(c)
		return ""
	case listed("popd", name):
		s.popDirectory()
		return ""
	case listed("downloader", name) || listed("downloader", name+":"+first(c.args)):
		return downloaded + "\n"
	case listed("pwd", name):
		return s.cwd + "\n"
	case name == "mktemp":
		return "/" + scratch + "/tmp\n"
	case listed("echo", name):
		return echo(c)
	case name == "printf" && first(c.args) != "-v":
		return s.printf(c.args)
	case listed("lister", name):
		return s.list(c)
	case listed("locator", name):
		return lines(orElse(c.operands(), c.stdin))
	case name == "dirname" && !isUnknown(first(c.args)):
		return path.Dir(first(c.args)) + "\n"
	case name == "join-path":
		return strings.Join(append(c.operands(), bindParameters(c.args, "cmdlet-parameter").values("childpath")...), "/")
	case name == "base64" && parseOptions(c.args, nil, anywhere).has("-d", "-D", "--decode"):
		if plain, err := base64.StdEncoding.DecodeString(c.stdin); err == nil && c.stdin != "" {
			return withoutMarks(string(plain))
		}
	case name == "tee" || name == "tee-object":
		return c.stdin
	case listed("relay", name):
		return s.relay(c)
	case listed("filter", name) && c.stdin != "":
		return someOf(c.stdin)
	}
	return derived(c.stdin) + "\n"
}

// contents returns what reading a file gives.
func (s *scope) contents(file, stdin string) string {
	if text, found := strings.CutPrefix(file, inlineFile); found {
		return text
	}
	if listed("standard-input", file) {
		return stdin
	}
	if text, found := s.files[s.resolve(file)]; found {
		return s.withinBudget(text)
	}
	return unknown + "\n"
}

// save remembers what a file is given, in case the call goes on to run it.
// A download that is saved first can be read first, so it counts as any other file.
func (s *scope) save(file, text string, appends bool) {
	if appends {
		text = s.contents(file, "") + text
	}
	if name := s.resolve(file); !isUnknown(name) && !pattern.Within(name, "/dev") {
		s.files[name] = strings.ReplaceAll(text, downloaded, unknown)
	}
}

func (s *scope) relay(c command) string {
	if c.dialect == powerShellDialect && c.stdin != "" {
		return c.stdin
	}
	var text strings.Builder
	for _, file := range orElse(c.operands(), "-") {
		text.WriteString(s.contents(file, c.stdin))
		if listed("standard-input", file) {
			c.stdin = "" // it is read only once
		}
	}
	return text.String()
}

func echo(c command) string {
	args, escapes := c.args, false
	for len(args) > 0 && isOption(args[0]) && strings.Trim(args[0], "-neE") == "" {
		args, escapes = args[1:], escapes || strings.Contains(args[0], "e")
	}
	text := strings.Join(args, " ")
	if escapes {
		text = unescape(text)
	}
	return text + "\n"
}

// printf fills the format with the arguments, again and again while any are left.
func (s *scope) printf(args []string) string {
	if first(args) == "--" {
		args = args[1:]
	}
	pieces := strings.Split(unescape(first(args)), "%")
	var text strings.Builder
	for args = after(1, args); s.spend(len(pieces[0])); {
		text.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			verb := strings.TrimLeft(piece, "-.0123456789")
			text.WriteString(s.withinBudget(first(args) + verb[min(1, len(verb)):]))
			args = after(1, args)
		}
		if len(args) == 0 || len(pieces) == 1 {
			break
		}
	}
	return text.String()
}

// someOf returns a stream in which each "all files of a directory" has become some of them.
func someOf(stream string) string {
	kept := items(stream)
	for i, item := range kept {
		if start, all := strings.CutSuffix(item, "*"); all {
			kept[i] = start + someFile
		}
	}
	return lines(kept)
}
