package usage

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// script judges the JavaScript of a call in Codex's code mode. The log does not link the commands that ran
// to the call, so only its text can tell. A use of the tools that is not spelled out there is unresolved.
func (j *judge) script(source string) verdict {
	found, s := other, lexer{rest: source}
	for token := s.word(); token != ""; token = s.word() {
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
	ahead, nested := *s, false // the arguments may hold further calls, which the caller must still see
	for depth := 1; depth > 0; {
		switch token := ahead.next(); token {
		case "":
			return unresolved
		case "{", "[", "(":
			depth, nested = depth+1, true
		case "}", "]", ")":
			depth--
		case "cmd", `"cmd"`, `'cmd'`, "command", `"command"`, `'command'`:
			if depth > 1 || !ahead.take(":") {
				continue
			}
			command, whole := literal(ahead.next())
			if whole && (ahead.take("}") || ahead.take(",") && !ahead.take(".")) {
				if !nested {
					*s = ahead
				}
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
	whole = true
	if token[0] == '`' {
		if at := strings.Index(body, "${"); at >= 0 {
			body, whole = body[:at], false
		}
	}
	at := strings.IndexByte(body, '\\')
	if at < 0 {
		return body, whole
	}
	plain := make([]byte, 0, 256)
	for ; at >= 0 && at+1 < len(body); at = strings.IndexByte(body, '\\') {
		r, _, rest, err := strconv.UnquoteChar(body[at:], '"')
		if err != nil { // any other escaped character stands for itself
			r, rest = rune(body[at+1]), body[at+2:]
		}
		plain, body = utf8.AppendRune(append(plain, body[:at]...), r), rest
	}
	return string(append(plain, body...)), whole
}
