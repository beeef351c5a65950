// Package batch splits text for cmd.exe into commands and words.
package batch

import "strings"

// Command is the words between two operators. A parenthesis is a word, and variables stay as written.
type Command struct {
	Piped     bool // it reads the previous command's output
	Words     []string
	Redirects []string // the files that take its output
}

// Parse splits text, in time proportional to its length. Like cmd.exe it refuses nothing:
// an open quote ends with its line.
func Parse(text string) []Command {
	var s splitter
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c, next := text[i], text[i+1:]; {
		case c == '\n' || c == '\r':
			quoted = false
			s.endCommand(false)
		case c == '"':
			quoted, s.inWord = !quoted, true
		case quoted:
			s.add(c)
		case c == '^' && next != "":
			if strings.HasPrefix(next, "\r\n") {
				i++
			}
			if i++; text[i] != '\n' {
				s.add(text[i])
			}
		case c == '&' && s.redirect != 0: // 2>&1
			s.add(c)
		case c == '|' && strings.HasPrefix(next, "|"):
			i++
			s.endCommand(false)
		case c == '&' || c == '|':
			s.endCommand(c == '|')
		case c == '>' || c == '<':
			if len(s.word) == 1 && s.word[0] >= '0' && s.word[0] <= '9' {
				s.word, s.inWord = nil, false
			}
			s.endWord()
			s.redirect = c
		case c == '(' || c == ')':
			s.endWord()
			s.current.Words = append(s.current.Words, string(c))
		case c == ' ' || c == '\t' || c == ',' || c == ';':
			s.endWord()
		default:
			s.add(c)
		}
	}
	s.endCommand(false)
	return s.commands
}

type splitter struct {
	commands []Command
	current  Command
	word     []byte
	inWord   bool
	redirect byte // the operator that the next word belongs to
}

func (s *splitter) add(c byte) { s.word, s.inWord = append(s.word, c), true }

func (s *splitter) endWord() {
	switch {
	case !s.inWord:
		return
	case s.redirect == 0:
		s.current.Words = append(s.current.Words, string(s.word))
	case s.redirect == '>':
		s.current.Redirects = append(s.current.Redirects, string(s.word))
	}
	s.word, s.inWord, s.redirect = s.word[:0], false, 0
}

func (s *splitter) endCommand(pipes bool) {
	if s.endWord(); len(s.current.Words)+len(s.current.Redirects) > 0 {
		s.commands = append(s.commands, s.current)
	}
	s.current, s.redirect = Command{Piped: pipes}, 0
}
