package usage

import "strings"

// lexer splits JavaScript into words, strings and single marks.
type lexer struct {
	rest string
	// doubt says that code may have been taken for a string: in a template, or after a quote in a regular expression.
	doubt bool
}

// word is next, less most marks and numbers.
func (s *lexer) word() string {
	rest := s.rest
	for rest != "" && rest[0] < 'A' && rest[0] != '/' && rest[0] != '$' && !isQuote(rest[0]) {
		rest = rest[1:]
	}
	s.rest = rest
	return s.next()
}

// next is empty at the end.
func (s *lexer) next() string {
	s.skipBlanks()
	rest, end := s.rest, 1
	switch {
	case rest == "":
		return ""
	case isWord(rest[0]):
		for end < len(rest) && isWord(rest[end]) {
			end++
		}
	case isQuote(rest[0]):
		for quote := rest[0]; ; end++ {
			next := strings.IndexByte(rest[end:], quote)
			if next < 0 {
				end = len(rest)
				break
			}
			if end += next; (end-len(strings.TrimRight(rest[:end], `\`)))%2 == 0 { // it is not escaped
				break
			}
		}
		s.doubt = s.doubt || strings.Contains(rest[:end], "_") && (strings.Contains(rest[:end], "tools.exec_") || strings.Contains(rest[:end], "tools.mcp__"))
		if end++; end > len(rest) {
			s.rest, s.doubt = "", true
			return ""
		}
	}
	s.rest = rest[end:]
	return rest[:end]
}

// take passes a mark, if that comes next.
func (s *lexer) take(mark string) (found bool) {
	s.skipBlanks()
	s.rest, found = strings.CutPrefix(s.rest, mark)
	return found
}

func (s *lexer) skipBlanks() {
	for s.rest != "" && (s.rest[0] <= ' ' || s.rest[0] == '/') {
		switch {
		case s.rest[0] <= ' ':
			s.rest = s.rest[1:]
		case strings.HasPrefix(s.rest, "//"):
			_, s.rest, _ = strings.Cut(s.rest, "\n")
		case strings.HasPrefix(s.rest, "/*"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		default:
			return
		}
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}
