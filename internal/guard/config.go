package guard

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// A config is a kind of file that steers a test runner.
type config struct {
	file     pattern
	section  pattern // only these INI or TOML sections count
	line     pattern // only these lines count, in any section
	contains pattern // the whole file counts, if it has this
}

var configs = []config{
	{file: `^(conftest\.py|\.?pytest\.(ini|toml)|noxfile\.py|(site|user)customize\.py|\.coveragerc|\.rspec|(spec|rails|test)_helper\.(rb|exs)|phpunit\.xml.*|jasmine\.json|junit-platform\.properties|nextest\.toml|.*\.runsettings)$`},
	{file: `^((jest|vitest|playwright|cypress|ava|karma|wdio)[.-](.*\.)?(config|conf|workspace|setup)\..*|\.(mocharc|nycrc|c8rc|taprc).*|mocha\.opts|setupTests\..*)$`},
	{file: `^(pyproject\.toml|setup\.cfg|tox\.ini)$`, section: `pytest|^(tool[.:])?(tox|testenv|coverage|nose|unittest)|\btests?\.scripts|^tool\.poe`, line: `^(tool\.)?pytest\.`},
	{file: `^vite\.config\.`, contains: `\btest\s*:`},
	{file: `^bunfig\.toml$`, section: `^test`},
	{file: `^\.(npm|yarn)rc|^pnpm-workspace\.yaml$`, line: `(?i)^(script-?shell|node-?options|ignore-?scripts|if-present|shell-?emulator|yarn-?path)`},
	{file: `^Cargo\.toml$`, section: `^profile\.test`, line: `^(test|doctest|autotests|harness|required-features|default-members)\s*=`},
	{file: `^config(\.toml)?$`, line: `^(runner|rustc-wrapper)\s*=`},
	{file: `^go\.work$`, contains: `use`},
	{file: `^(pom\.xml|(maven|jvm)\.config)$`, line: `skipTests|maven\.test\.|testFailureIgnore|<(skip|exclude|include|testSourceDirectory)>`},
	{file: `^(build\.gradle(\.kts)?|gradle\.properties)$`, line: `ignoreFailures|\benabled\s*=|onlyIf|(ex|in)cludeT(ests|ags)|useJUnit|^exclude\s*\(?['"]`},
}

const (
	manifestKeys = "jest vitest mocha ava tap c8 nyc playwright workspaces"

	// shadow is a file that would be loaded in place of a test runner.
	shadow pattern = `^(src/|tests?/)?(_?pytest|unittest|doctest|pluggy|nose2?|tox|coverage)(\.py|/__(init|main)__\.py)$|(^|/)node_modules/(\.bin|jest|vitest|mocha)/`
)

// configConcern reports whether an edit is to test configuration, and if so what it changes.
func (d diff) configConcern(e edit) (bool, []string) {
	name := path.Base(e.path)
	changed := false
	switch at := slices.IndexFunc(configs, func(c config) bool { return c.file.in(name) }); {
	case !e.existed && (shadow.in(e.path) || oneOf(name, "pytest.py unittest.py") && d.startsIn(path.Dir(e.path))):
		return true, []string{"adds " + e.path + ", which can stand in for the test runner"}
	case name == "go.mod" && !e.existed && d.hidesGoTests(path.Dir(e.path)):
		return true, []string{"adds " + e.path + ", which hides the tests below it"}
	case name == "go.mod":
		const ignored pattern = `(?m)^ignore\s*(\([^)]*\)|.*)`
		changed = !slices.Equal(ignored.regexp().FindAllString(e.old, -1), ignored.regexp().FindAllString(e.text, -1))
	case name == manifestName:
		changed = !maps.Equal(testKeys(e.old), testKeys(e.text))
	case at >= 0 && configs[at].wholeFile():
		changed = true
	case at >= 0:
		changed = configs[at].settings(e.old) != configs[at].settings(e.text)
	default:
		return false, nil
	}
	if changed {
		return true, []string{"changes the test configuration in " + e.path}
	}
	return true, nil
}

func (c config) wholeFile() bool { return c.section == "" && c.line == "" && c.contains == "" }

// settings gives the part of a file that bears on tests.
func (c config) settings(text string) string {
	const header pattern = `^\[+\s*([\w.:"' -]+?)\s*\]+\s*(#.*)?$`
	if c.contains.in(text) {
		return text
	}
	var kept []string
	inSection := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if name := header.group(line); name != "" {
			inSection = c.section.in(name)
		}
		if line != "" && line[0] != '#' && line[0] != ';' && (inSection || c.line.in(line)) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// testKeys gives the settings of test runners in a package.json, without spacing.
func testKeys(text string) map[string]string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &fields) // a broken file has no settings
	keys := map[string]string{}
	for key, value := range fields {
		if oneOf(key, manifestKeys) {
			compact, _ := json.Marshal(value)
			keys[key] = string(compact)
		}
	}
	return keys
}

// startsIn reports whether a check runs a command in dir, where Python looks first.
func (d diff) startsIn(dir string) bool {
	return slices.ContainsFunc(d.checks, func(check string) bool {
		return slices.ContainsFunc(listCommands(check, root), func(c command) bool { return c.dir == path.Join(root, dir) })
	})
}

func (d diff) hidesGoTests(dir string) bool {
	return slices.ContainsFunc(d.before.paths(), func(file string) bool {
		return strings.HasPrefix(file, dir+"/") && strings.HasSuffix(file, "_test.go")
	})
}
