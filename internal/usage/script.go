package usage

import (
	"strconv"
	"strings"
)

// script judges the JavaScript of a call in Codex's code mode. The log does not link the commands that ran
// to the call, so only its text can tell. A use of the tools that is not spelled out there is unresolved.
func (j *judge) script(source string) verdict {
	found, s := other, lexer{rest: source}
	for token := s.next(); token != ""; token = s.next() {
		switch token {
		case "tools":
			found = max(found, j.scriptedCall(&s))
		case "eval", "Function", "globalThis", "this", "import":
			found = max(found, unresolved)
		}
	}
	if s.doubt {
		return max(found, unresolved)
	}
	return found
}

// scriptedCall judges what follows the word tools.
func (j *judge) scriptedCall(s *lexer) verdict {
	if !s.take(".") {
		return unresolved
	}
	name := s.next()
	if name != "exec_command" && name != "shell_command" {
		return j.tool(name, nil)
	}
	if !s.take("(") || !s.take("{") {
		return unresolved
	}
	ahead := *s // the arguments may hold further calls, which the caller must still see
	for depth := 1; depth > 0; {
		switch token := ahead.next(); token {
		case "":
			return unresolved
		case "{", "[", "(":
			depth++
		case "}", "]", ")":
			depth--
		case "cmd", `"cmd"`, `'cmd'`, "command", `"command"`, `'command'`:
			if depth > 1 || !ahead.take(":") {
				continue
			}
			command, whole := literal(ahead.next())
			if whole && (ahead.take("}") || ahead.take(",") && !ahead.take(".")) {
				return j.shell(command, 0)
			}
			return max(unresolved, j.shell(command+unknown, 0))
		}
	}
	return unresolved
}

// literal gives the text of a string, or as much of its start as is plain.
func literal(token string) (text string, whole bool) {
	if len(token) < 2 || !isQuote(token[0]) {
		return "", false
	}
	body := token[1 : len(token)-1]
	if !strings.ContainsAny(body, `\$`) {
		return body, true
	}
	var plain strings.Builder
	for body != "" {
		if token[0] == '`' && strings.HasPrefix(body, "${") {
			return plain.String(), false
		}
		r, _, rest, err := strconv.UnquoteChar(body, 0)
		if err != nil { // any other escaped character stands for itself
			r, rest = rune(body[1]), body[2:]
		}
		plain.WriteRune(r)
		body = rest
	}
	return plain.String(), true
}

// lexer splits JavaScript into words, strings and single marks.
type lexer struct {
	rest string
	// doubt says that code may have been taken for a string: in a template, or after a quote in a regular expression.
	doubt bool
}

// next is empty at the end.
func (s *lexer) next() string {
	s.skipBlanks()
	end := min(len(s.rest), 1)
	switch {
	case end == 0:
	case isQuote(s.rest[0]):
		for ; end < len(s.rest) && s.rest[end] != s.rest[0]; end++ {
			if s.rest[end] == '\\' {
				end++
			}
		}
		if end++; end > len(s.rest) {
			s.rest, s.doubt = "", true
			return ""
		}
		s.doubt = s.doubt || strings.Contains(s.rest[:end], "tools.exec_") || strings.Contains(s.rest[:end], "tools.mcp__")
	case isWord(s.rest[0]):
		for end < len(s.rest) && isWord(s.rest[end]) {
			end++
		}
	}
	token := s.rest[:end]
	s.rest = s.rest[end:]
	return token
}

// take passes a mark, if that comes next.
func (s *lexer) take(mark string) (found bool) {
	s.skipBlanks()
	s.rest, found = strings.CutPrefix(s.rest, mark)
	return found
}

func (s *lexer) skipBlanks() {
	for s.rest != "" {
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
