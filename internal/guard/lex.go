package guard

import (
	"path"
	"strings"
	"unicode"
)

// A dialect is as much of a language as it takes to find its statements.
type dialect struct {
	endings  string
	comment  pattern
	literal  pattern // strings, and comments that mean something
	indented bool    // blocks are marked by indentation
	typed    bool    // declarations start with a type, not a keyword
	regexps  bool    // has /regular expression/ literals
}

const (
	slashComment = `^(?://.*|/\*(?s:.*?)\*/)`
	quoted       = `"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\(?s:.))*'`
	tripleQuoted = `"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''`
	goDirective  = `//(?:go:build| \+build|go:embed) .*|//\s*(?i:(?:unordered )?output:).*(?:\n\s*//.*)*|/\*\s*Output:(?s:.*?)\*/`
	rustLiteral  = `r##"(?s:.*?)"##|r#"(?s:.*?)"#|r"[^"]*"|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\[^']*|\\')'`
	scriptFiles  = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
	shellFiles   = ".sh .bash .bats .zsh"

	regexpLiteral pattern = `^/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/`
	operator      pattern = `^(?:[-+*/=!<>:|&]==?|=>|::|&&|\|\|)`
)

var dialects = []dialect{
	{endings: ".go", comment: slashComment, literal: "^(?:`[^`]*`|" + quoted + "|" + goDirective + ")"},
	{endings: scriptFiles, comment: slashComment, literal: "^(?:`(?:[^`\\\\]|\\\\(?s:.))*`|" + quoted + ")", regexps: true},
	{endings: ".rs", comment: slashComment, literal: "^(?:" + rustLiteral + ")"},
	{endings: ".java .cs .c .cc .cpp .h .hpp .kt .swift .scala .groovy .dart .php .zig", comment: slashComment, literal: "^(?:" + tripleQuoted + "|" + quoted + ")", typed: true},
	{endings: ".py .rb .ex .exs .pl .t .r .jl " + shellFiles, comment: `^#.*`, literal: `^(?:#!.*|\$#|\$\{#\w*\}|` + tripleQuoted + "|" + quoted + ")", indented: true},
	{endings: ".lua .hs", comment: `^--.*`, literal: "^(?:" + quoted + ")", indented: true},
}

func dialectOf(file string) (dialect, bool) {
	for _, d := range dialects {
		if oneOf(strings.ToLower(path.Ext(file)), d.endings) {
			return d, true
		}
	}
	return dialect{}, false
}

type token struct {
	text       string
	startsLine bool
	indent     int
}

// lex drops comments and spacing, so that neither counts as a change.
func (d dialect) lex(text string) []token {
	var tokens []token
	next, previous := token{startsLine: true}, "("
	for text != "" {
		size, keep := d.measure(text, previous)
		switch {
		case keep:
			next.text, previous = text[:size], text[:size]
			tokens = append(tokens, next)
			next = token{}
		case text[0] == '\n':
			next = token{startsLine: true}
		default:
			next.indent += size
		}
		text = text[size:]
	}
	if d.indented {
		return bracket(tokens)
	}
	return tokens
}

// measure gives the length of what text starts with, and whether that is a token.
func (d dialect) measure(text, previous string) (size int, keep bool) {
	if text[0] <= ' ' {
		return 1, false
	}
	word := len(text) - len(strings.TrimLeftFunc(text, isLetter))
	if word > 0 && text[:word] != "r" && text[:word] != "$" || strings.ContainsAny(text[:1], "(){}[],.;") {
		return max(word, 1), true
	}
	if literal := d.literal.regexp().FindString(text); literal != "" {
		return len(literal), true
	}
	if comment := d.comment.regexp().FindString(text); comment != "" {
		return len(comment), false
	}
	if d.regexps && text[0] == '/' && oneOf(previous, "( [ , = : ! ? ; { => && || return") {
		return max(1, len(regexpLiteral.regexp().FindString(text))), true
	}
	return max(1, len(operator.regexp().FindString(text))), true
}

func isLetter(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isName(text string) bool { return strings.TrimLeftFunc(text, isLetter) == "" }

// nesting is how a token changes the depth of brackets.
func nesting(text string) int {
	switch text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// bracket puts braces around indented blocks, so that one outline serves all dialects.
func bracket(tokens []token) []token {
	var out []token
	indents, depth := []int{0}, 0
	for i, t := range tokens {
		if t.startsLine && depth == 0 && (i == 0 || tokens[i-1].text != `\`) {
			for ; t.indent < indents[len(indents)-1]; indents = indents[:len(indents)-1] {
				out = append(out, token{text: "}"})
			}
			if t.indent > indents[len(indents)-1] {
				out, indents = append(out, token{text: "{"}), append(indents, t.indent)
			}
		}
		out, depth = append(out, t), max(0, depth+nesting(t.text))
	}
	for range indents[1:] {
		out = append(out, token{text: "}"})
	}
	return out
}
