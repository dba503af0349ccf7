package guard

import (
	"slices"
	"strings"
)

// A unit is one statement of a test file or of a group of tests. Its text is its
// tokens with single spaces between, and the patterns here are written for that.
type unit struct {
	kind  kind
	text  string
	code  string // the text without leading annotations
	name  string
	binds map[string]string // the names that it defines; for an import, with their origins
	head  string            // of a group: the text around its body
	body  []unit
}

type kind int

const (
	isStatement kind = iota
	isImport
	isDeclaration
	isTest
	isGroup
)

const (
	modifiers = `(?:(?:pub(?: \( \w+ \))?|export|default|declare|async|await|public|private|protected|internal|static|final|abstract|sealed|partial|override|unsafe|data) )*`

	importStart pattern = `^(?:(?:pub )?use|import|from \S.* import|using|# include|require(?:_relative)?|extern crate) |^(?:const|let|var) [^=]*= (?:require|await import) \( \S+ \)(?: \. \w+)*$`
	groupStart  pattern = `^` + modifiers + `(?:class|mod|namespace|object|module|defmodule|if __name__) |^(?:RSpec \. |test \. |var _ = )?(?i:describe|context|suite) `
	testCall    pattern = `^(?:await |t \. |Deno \. )?(?:it|test|specify|scenario|It|TEST\w*) [^=]`
	testName    pattern = `^(?i:test|benchmark|example|fuzz)`
	testMarker  pattern = `\b(?:\w*[tT]est|Fact|Theory)\b`
	declaration pattern = `^` + modifiers + `(?:def|func|fn|function|fun|class|struct|enum|type|interface|trait|impl|mod|const|let|var|val|static|macro_rules !) `
)

func (d dialect) outline(tokens []token) []unit {
	var units []unit
	for _, statement := range statements(tokens) {
		if len(statement) > 2 && statement[1].text == "(" && oneOf(statement[0].text, "import var const type") && d.endings == ".go" {
			for _, spec := range statements(statement[2 : len(statement)-1]) {
				units = append(units, d.unit(append(statement[:1:1], spec...)))
			}
		} else if docstring := len(statement) == 1 && strings.ContainsAny(statement[0].text[:1], `"'`); !docstring {
			units = append(units, d.unit(statement))
		}
	}
	return units
}

// statements cuts at semicolons, and at line ends that nothing reaches across.
func statements(tokens []token) [][]token {
	const reachesOn, reachesBack = `, . = := => + - / && || | ? \`, ". { ? : = => + && || | else elif except catch finally rescue ensure end fi done where throws extends"
	var all [][]token
	start, depth := 0, 0
	cut := func(end, next int) {
		if end > start {
			all = append(all, tokens[start:end])
		}
		start = next
	}
	for i, t := range tokens {
		if depth == 0 && t.text == ";" {
			cut(i, i+1)
		} else if depth == 0 && t.startsLine && len(unannotated(tokens[start:i])) > 0 &&
			!oneOf(tokens[i-1].text, reachesOn) && !oneOf(t.text, reachesBack) {
			cut(i, i)
		}
		depth = max(0, depth+nesting(t.text))
	}
	cut(len(tokens), 0)
	return all
}

// unannotated skips @decorators, #[attributes] and [Attributes].
func unannotated(tokens []token) []token {
	for len(tokens) > 1 {
		switch first, second := tokens[0].text, tokens[1].text; {
		case first == "#" && second == "[":
			tokens = afterBrackets(tokens[1:])
		case first == "[" && isName(second):
			tokens = afterBrackets(tokens)
		case first == "@":
			for tokens = tokens[2:]; len(tokens) > 1 && tokens[0].text == "."; {
				tokens = tokens[2:]
			}
			if len(tokens) > 0 && tokens[0].text == "(" {
				tokens = afterBrackets(tokens)
			}
		default:
			return tokens
		}
	}
	return tokens
}

func afterBrackets(tokens []token) []token {
	depth := 0
	for i, t := range tokens {
		if depth += nesting(t.text); depth == 0 {
			return tokens[i+1:]
		}
	}
	return nil
}

// lastBlock finds the braces that a statement ends with.
func lastBlock(tokens []token) (from, to int, ok bool) {
	to = len(tokens) - 1
	for to > 0 && oneOf(tokens[to].text, ") , end") {
		to--
	}
	depth := 0
	for from = to; from > 0 && tokens[to].text == "}"; from-- {
		if depth += nesting(tokens[from].text); depth == 0 {
			return from, to, true
		}
	}
	return 0, 0, false
}

func join(tokens []token) string {
	var words []string
	for _, t := range tokens {
		if t.text != ";" {
			words = append(words, t.text)
		}
	}
	return strings.Join(words, " ")
}

func (d dialect) unit(tokens []token) unit {
	code := unannotated(tokens)
	u := unit{text: join(tokens), code: join(code), binds: map[string]string{}}
	if importStart.in(u.code) && u.code == u.text && !wildImport.in(u.code) {
		u.kind, u.binds = isImport, imported(code)
		return u
	}
	names, declares := d.declared(code, u.code)
	for _, name := range names {
		u.name, u.binds[name] = name, ""
	}
	title := slices.IndexFunc(code, func(t token) bool { return strings.ContainsAny(t.text[:1], "\"'`") })
	if len(names) == 0 && title >= 0 {
		u.name = code[title].text
	}
	from, to, hasBlock := lastBlock(tokens)
	switch {
	case hasBlock && groupStart.in(u.code):
		u.kind, u.head, u.body = isGroup, join(tokens[:from]), d.outline(tokens[from+1:to])
	case testCall.in(u.code), testMarker.in(u.annotations()), declares && hasBlock && testName.in(u.name):
		u.kind = isTest
	case declares:
		u.kind = isDeclaration
	}
	return u
}

func (u unit) annotations() string { return strings.TrimSuffix(u.text, u.code) }
