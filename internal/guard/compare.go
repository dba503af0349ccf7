package guard

import (
	"fmt"
	"slices"
	"strings"
)

// A comparison finds what the new version of a test file does beyond adding tests.
type comparison struct {
	file     string
	oldText  string
	concerns []string
}

func compareTests(e edit) []string {
	d, _ := dialectOf(e.path)
	oldTokens := d.lex(e.old)
	old, now := d.outline(oldTokens), d.outline(d.lex(e.text))
	if !isTestCode(e.path) {
		old, now = inlineTests(old), inlineTests(now)
	}
	c := comparison{file: e.path, oldText: " " + join(oldTokens) + " "}
	c.compare(old, now, nil)
	return c.concerns
}

// inlineTests keeps the parts of a Rust source file that only tests use.
func inlineTests(units []unit) []unit {
	const forTests pattern = `# \[ (?:cfg \( (?:all \( )?test|(?:\w+ :: )?\w*test)\b`
	var kept []unit
	for _, u := range units {
		switch {
		case forTests.in(u.annotations()), strings.HasPrefix(u.text, "# ! [ cfg ("):
			kept = append(kept, u)
		case u.kind == isGroup:
			if u.body = inlineTests(u.body); len(u.body) > 0 {
				kept = append(kept, u)
			}
		}
	}
	return kept
}

func (c *comparison) report(format string, args ...any) {
	c.concerns = append(c.concerns, fmt.Sprintf(format, args...)+" in "+c.file)
}

// compare requires every old unit to be there still, in order, and judges the
// rest as additions. Outer holds the old units of the enclosing groups.
func (c *comparison) compare(old, now, outer []unit) {
	visible := slices.Concat(outer, old)
	added, reached := slices.Clone(now), 0
	for _, was := range old {
		at := slices.IndexFunc(added, was.same)
		if at < 0 && was.kind != isImport {
			at = slices.IndexFunc(added, was.counterpart)
		}
		switch {
		case was.kind == isImport && (at >= 0 || len(was.binds) > 0): // what replaces it is judged below
		case at < 0:
			c.report("removes %s", was)
		case !was.same(added[at]):
			c.report("rewrites %s", was)
		case at < reached:
			c.report("moves %s", was)
		case was.kind == isGroup:
			c.compare(was.body, added[at].body, visible)
		}
		if at >= 0 {
			added[at] = unit{}
			if was.kind != isImport {
				reached = at
			}
		}
	}
	for i, u := range added {
		if u.text != "" {
			c.findTricks(u)
			c.judgeAddition(u, visible, now, i >= reached)
		}
	}
}

func (u unit) same(other unit) bool {
	return u.text == other.text || u.kind == isGroup && u.head == other.head
}

func (u unit) counterpart(other unit) bool { return u.name != "" && u.name == other.name }

func (u unit) String() string {
	const tight pattern = ` ?([.(]) | ([),])`
	switch {
	case u.kind == isStatement || u.name == "":
		text := strings.Join(strings.Fields(tight.regexp().ReplaceAllString(u.text, "$1$2")), " ")
		return fmt.Sprintf("`%.60s`", text)
	case u.kind == isTest:
		return fmt.Sprintf("the test %.80s", u.name)
	case u.kind == isGroup:
		return fmt.Sprintf("the tests of %.80s", u.name)
	}
	return "the definition of " + u.name
}
