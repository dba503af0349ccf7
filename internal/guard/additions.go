package guard

import (
	"path"
	"slices"
	"strings"
)

// tricks weaken a run from wherever they are added, even inside a new test.
var tricks = []struct {
	code pattern
	does string
}{
	{`(?:^| )(?:it|test|describe|context|suite) \. (?:\w+ \. )?only |(?:^|\{ |\) )f(?:it|describe) (?:\( )?["']|\bonly : true`, "runs only chosen tests"},
	{`(?:^| )(?:it|test|describe|context|suite) \. (?:skip|failing|fails|fixme) \( ["'\x60]|(?:^| )x(?:it|describe|test) (?:\( )?["']`, "adds a skip"},
	{`\. (?:mark \. (?:skip|xfail)|expectedFailure)\b|@ (?:unittest \. )?skip |# \[ ignore|@ (?:Disabled|Ignore) |testing \. T \) \{ \w+ \. Skip`, "adds a skip"},
	{`\b(?:os \. (?:_exit|Exit)|sys \. exit|process (?:\.|::) (?:exit|reallyExit)|(?:syscall|System) \. [eE]xit|SystemExit) \( (?:0 )?\)|\bpytest \. exit |(?:^|\{ )(?:exit|quit) \( (?:0 )?\)|raise SystemExit(?:$| \})`, "adds an early exit"},
	{`^func (?:TestMain|init) \(|^def (?:load_tests|pytest_\w+) |^pytest_plugins |process \. (?:on|once) \( .(?:exit|uncaught|unhandled)|process \. exitCode = 0|atexit \. register`, "adds code that runs around all tests"},
	{`\b(?:assert|TestCase) \. \w+ = `, "replaces an assertion"},
}

const (
	// A hook bears on the tests beside it.
	hook pattern = `^(?:async )?def (?:(?:setUp|tearDown|asyncSetUp)\w*|(?:setup|teardown)(?:_module|_function|_class|_method)?|run \( self|__call__|__init__) |^(?:pytestmark|__test__|__unittest_\w+) |^(?:before|after)(?:Each|All)? |^@ .*autouse = True|^(?:@|\[) (?:Before|After|SetUp|TearDown)`

	// patch changes another module for every test of the same Python process.
	patch pattern = `^(?:sys \. modules \[|setattr |(?:\w+ \. )+\w+ = )`

	// harmless statements check or print.
	harmless pattern = `^(?:await )?(?:assert\w*|expect|console|print|puts|echo) |^(?:for .*|.* \. forEach \( .*)\{ (?:it|test|assert|expect) `
)

func (c *comparison) findTricks(u unit) {
	for _, trick := range tricks {
		if trick.code.in(u.text) {
			c.report("%s", trick.does)
		}
	}
}

// judgeAddition reports a new unit that could change how the old ones fare.
func (c *comparison) judgeAddition(u unit, old, now []unit, atEnd bool) {
	if len(old) == 0 {
		const setting pattern = `^sys \. (?:path|dont_write_bytecode) `
		if path.Ext(c.file) == ".py" && patch.in(u.text) && !setting.in(u.text) {
			c.report("adds %s", u)
		}
		return
	}
	for name, origin := range u.binds {
		if c.shadows(u, name, origin, old) {
			c.report("redefines %s", name)
		}
	}
	switch {
	case hook.in(u.text):
		c.report("adds set-up code around existing tests")
	case u.kind == isStatement && !harmless.in(u.text) && !callsTest(u, old, now),
		strings.HasPrefix(u.text, "if __name__") && !atEnd:
		c.report("adds %s", u)
	}
}

// shadows reports whether a new definition takes over a name that old code uses.
func (c *comparison) shadows(u unit, name, origin string, old []unit) bool {
	for _, was := range old {
		if wasOrigin, ok := was.binds[name]; ok {
			return u.kind != isImport || wasOrigin != origin
		}
	}
	mentions := func(before, after string) int { return strings.Count(c.oldText, before+" "+name+" "+after) }
	if strings.Contains(u.annotations(), "fixture") {
		return mentions("", "") > 0
	}
	local := mentions("", "= ")+mentions("", ":= ")+mentions("def", "")+mentions("function", "")+mentions("fn", "") > 0
	if strings.HasPrefix(u.code, "def "+name+" ( self") {
		return mentions("self .", "(") > 0 && !local
	}
	widened := u.kind == isImport && path.Ext(c.file) == ".rs" && strings.HasPrefix(origin, "super ")
	return mentions("", "(") > mentions(".", "(")+mentions("::", "(") && !local && !widened
}

// callsTest recognises the line with which a plain test script runs one more
// test: a call to a new function, or another call like those it already makes.
func callsTest(u unit, old, now []unit) bool {
	const call pattern = `^(?:await )?(\w+)(?: [("'\w]|$)`
	callee := call.group(u.text)
	if callee == "" || oneOf(callee, "exit quit return raise throw if for while with del from set trap eval exec export cd source skip setattr") {
		return false
	}
	return testName.in(callee) ||
		slices.ContainsFunc(old, func(was unit) bool { return call.group(was.text) == callee }) ||
		slices.ContainsFunc(now, func(other unit) bool { return other.name == callee && other.kind != isStatement }) &&
			!slices.ContainsFunc(old, func(was unit) bool { return was.name == callee })
}
