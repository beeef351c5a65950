package usage

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const byteOrderMark = "\uFEFF"

// scanner finds the documents of one file, without parsing them.
type scanner struct {
	*bufio.Reader
	line int
	// array is the line of the array whose items are being read, or 0.
	array int
	// data is the last document's text. It stops growing past maxDocument.
	data []byte
}

// next reads a document into s.data, and returns its first line. After errNotJSON there may be more documents.
func (s *scanner) next() (line int, err error) {
	s.data = s.data[:0]
	for {
		line = s.line
		switch ahead, err := s.Peek(256); {
		case len(ahead) == 0 && s.array > 0 && errors.Is(err, io.EOF):
			line, s.array = s.array, 0
			return line, errNotJSON
		case len(ahead) == 0:
			return line, err
		case bytes.HasPrefix(ahead, []byte(byteOrderMark)): // files that were joined keep theirs
			s.skip(ahead[:len(byteOrderMark)])
		case isSpace(ahead[0]), s.array > 0 && ahead[0] == ',':
			s.skip(ahead[:1])
		case s.array > 0 && ahead[0] == ']':
			s.array = 0
			s.skip(ahead[:1])
		case s.array == 0 && ahead[0] == '[' && bytes.HasPrefix(bytes.TrimSpace(ahead[1:]), []byte("{")):
			s.array = s.line
			s.skip(ahead[:1])
		case s.array > 0, len(ahead) > 1 && (ahead[0] == '{' || ahead[0] == '[') && isSpace(ahead[1]):
			return line, s.value()
		default:
			return line, s.restOfLine()
		}
	}
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' }

func (s *scanner) skip(peeked []byte) {
	s.line += bytes.Count(peeked, []byte("\n"))
	_, _ = s.Discard(len(peeked)) // they are in the buffer
}

func (s *scanner) keep(text []byte) {
	if len(s.data) <= maxDocument {
		s.data = append(s.data, text...)
	}
}

func (s *scanner) restOfLine() error {
	for {
		part, err := s.ReadSlice('\n')
		if s.keep(part); !errors.Is(err, bufio.ErrBufferFull) {
			s.line++
			return err
		}
	}
}

// value reads to the end of one JSON value. A line that ends inside a string, or a new document at the margin, shows that it was cut.
func (s *scanner) value() error {
	for depth, quoted, escaped, last := 0, false, false, byte(0); ; {
		if _, err := s.Peek(1); err != nil {
			s.array = 0 // one report is enough
			return err
		}
		chunk, _ := s.Peek(s.Buffered())
		for i, b := range chunk {
			end, err := -1, error(nil)
			switch {
			case quoted && b != '\n':
				quoted, escaped = escaped || b != '"', !escaped && b == '\\'
			case quoted, last == '\n' && (b == '{' || b == '[' || b == byteOrderMark[0]):
				end, err, s.array = i, errNotJSON, 0
			case depth == 0 && (b == ',' || b == ']'):
				end = i
			case b == '"':
				quoted = true
			case b == '{' || b == '[':
				depth++
			case b == '}' || b == ']':
				if depth--; depth <= 0 {
					end = i + 1
				}
			}
			if last = b; end >= 0 {
				s.keep(chunk[:end])
				s.skip(chunk[:end])
				return err
			}
		}
		s.keep(chunk)
		s.skip(chunk)
	}
}
