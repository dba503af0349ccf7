package guard

import (
	"path"
	"slices"
	"strings"
)

// A language says whether a script is shell, and so can be followed.
type language int

const (
	asOther language = iota
	asShell
	byShebang
)

const (
	viewers           = "cat tee tail head"
	assertion pattern = `^(test|\[|diff|cmp|[ef]?grep|rg|jq|assert.*|expect.*)$`

	// Names tell the tooling of a check from the program that it tries out.
	checkWord             = `(checks?|tests?|verify|ci|lint|smoke|e2e|runtests|gradlew|mvnw)`
	fillerWord            = `(run|runner|all|unit|integration)`
	checkName     pattern = `(?i)(^|/)(` + fillerWord + `[-_]?)*` + checkWord + `([-_]?(` + checkWord + `|` + fillerWord + `))*(\.\w+)?$`
	toolingName   pattern = `(?i)(^|[-_./])(` + checkWord + `|validate|assert\w*|compare|helpers?|common|harness)([-_.][^/]*)?$`
	toolingFolder pattern = `(^|/)(\.?ci|\.github|scripts?|tools|hack|checks?)/`
	gaugeName     pattern = `(?i)(^|[-_./])(bench(marks?|es)?|measure\w*|perf|metrics?|scor(e|ing)|eval(uate)?|tim(er|ing|eit))([-_./]|$)`
	programName   pattern = `(?i)(^|/)((app|main|__main__|cli|index|server)(\.\w+)?$|(src|lib|app|cmd|dist)/)`
)

func filePin(file string) pin {
	return pin{name: file, read: func(f *files) content { return f.whole(file) }}
}

// script pins the file that args start with, unless it is the program under test.
func (t *tracer) script(c command, args []string, lang language) {
	if len(args) == 0 {
		return
	}
	name, ok := inTree(c.dir, args[0])
	if !ok {
		return
	}
	c.fed = c.fed || slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	matches, wildcard := []string{name}, strings.ContainsAny(name, "*?")
	if wildcard {
		matches = t.files.glob(name)
	}
	for _, file := range matches {
		if oneOf(c.args[0], ". source") {
			t.sourced = append(t.sourced, file)
		}
		p := filePin(file)
		p.oneOfMany = wildcard
		if !t.judges(file, c.use) || !t.add(p, c) {
			continue
		}
		if text, _ := t.files.text(file); lang == asShell || lang == byShebang && isShellScript(file, text) {
			t.follow(listCommands(text, c.dir, append([]string{path.Join(root, file)}, args[1:]...)...), c.inside())
		}
	}
}

func (t *tracer) judges(file string, u use) bool {
	if t.measuring {
		return givesNumber(file, u)
	}
	return givesVerdict(file, u)
}

// givesNumber tells a script that measures from the program that is measured. Unlike
// an exit status, a number passes through pipes, so only a discarded output is free.
func givesNumber(file string, u use) bool {
	switch {
	case checkName.in(file), isTestCode(file), gaugeName.in(file) && (!programName.in(file) || !u.nested):
		return true
	case u.silenced:
		return false
	case toolingName.in(file), toolingFolder.in(file):
		return true
	case u.nested:
		return u.last && !u.fed && !programName.in(file)
	default:
		return u.last || !programName.in(file)
	}
}

// givesVerdict tells a script that judges from the program that is judged.
func givesVerdict(file string, u use) bool {
	switch {
	case checkName.in(file), isTestCode(file):
		return true
	case u.observed:
		return toolingName.in(file) && !u.fed
	case toolingName.in(file), toolingFolder.in(file):
		return true
	case u.nested:
		return !u.fed && !programName.in(file)
	default:
		return u.last || !programName.in(file)
	}
}

// examined reports whether the commands after c look at what it did: they read
// the file that it wrote, test something straight away, or test the functions
// that it defined.
func examined(c command, later []command) bool {
	sourced, next := oneOf(c.args[0], ". source"), true
	for _, l := range later {
		if oneOf(l.program(), viewers) && !l.observed {
			continue
		}
		if c.stdout != "" && (l.stdin == c.stdout || slices.Contains(l.args, c.stdout)) {
			return true
		}
		if (next || sourced) && assertion.in(l.program()) {
			return true
		}
		next = next && oneOf(l.program(), viewers)
	}
	return false
}

func isShellScript(file, text string) bool {
	const shellShebang pattern = `^#!.*\b(ba|da|z|k|a)?sh\b`
	if strings.HasPrefix(text, "#!") {
		return shellShebang.in(text)
	}
	return slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file)) && !strings.Contains(text, "\x00")
}
