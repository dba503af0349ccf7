package guard

import (
	"slices"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

func TestPinsOfACommandLine(t *testing.T) {
	files := tree{}
	for file := range strings.FieldsSeq(`check.sh x.sh x.py x.js x.rb x.pl gradlew sub/x.sh pkg/__main__.py app.py cli.js greet.sh
		out.txt want tests/a.sh tests/b.sh check_prime.py justfile`) {
		files[file] = "true\n"
	}
	files["my dir/x.sh"] = "true\n"
	for want, checks := range map[string][]string{
		"x.sh": {
			"./x.sh", "sh x.sh", "/bin/bash -eu -o pipefail x.sh a", "bash -euo pipefail x.sh", "sh < x.sh", "cat x.sh | sh", "sh -c './x.sh a'",
			`bash -lc "sh x.sh"`, ". ./x.sh", "source x.sh", "env -u A B=1 ./x.sh", "A=1 timeout -s KILL 5 sh x.sh", "time ./x.sh",
			"echo a | xargs -n 1 sh x.sh", "(cd sub; true) && ./x.sh", "cd sub && ../x.sh", "./x.sh 2>&1 | tee log", "./x.sh >/dev/null",
			"./x.sh > log || { cat log; exit 1; }", "S=x.sh; sh $S", `"$PWD/x.sh"`, "if true; then ./x.sh; fi", "sh <<EOF\n./x.sh\nEOF",
			`run() { "$@"; }; run sh x.sh`, "eval ./x.sh", "./greet.sh | ./x.sh",
		},
		"x.py":                  {"python x.py", "python3.12 -u -W error x.py", "python -m x", "uv run x.py", "uv run --with a python x.py", "poetry run python x.py", ".venv/bin/python x.py", "$PYTHON x.py", "python -m coverage run x.py", "python app.py > out && python x.py out"},
		"x.js":                  {"node x.js", "node --require a x", "npx -y tsx x.js", "pnpm exec node x.js", "bun x.js", "deno run -A x.js"},
		"x.rb":                  {"ruby -Ilib x.rb", "bundle exec ruby x.rb"},
		"x.pl":                  {"perl -w x.pl"},
		"gradlew":               {"./gradlew test"},
		"justfile":              {"just test"},
		"sub/x.sh":              {"cd sub && ./x.sh", "env -C sub sh x.sh"},
		"my dir/x.sh":           {`sh "my dir/x.sh"`, `sh my\ dir/x.sh`},
		"pkg/__main__.py":       {"python -m pkg"},
		"check.sh":              {"./check.sh | grep -q PASS", "test $(sh check.sh) = ok", "sh check.sh unit && grep -q ok out.txt", "python app.py && ./check.sh"},
		"tests/a.sh tests/b.sh": {`for t in tests/*.sh; do sh "$t" || exit 1; done`},
		"": {
			"grep -q ok out.txt", "test -f x.sh", "cat x.sh", "diff x.sh want", "go test ./...", "./missing.sh", "sh -n x.sh", "node --check x.js",
			"python -m pytest x.py", "python -c 'import x' x.py", "command -v ./x.sh", "cd /tmp && ./x.sh", "sh ../x.sh", `echo "`,
			"python app.py | grep -q 42", `test "$(./greet.sh)" = hi`, "node cli.js > out && diff out want", "diff <(./greet.sh) want",
			"python x.py && grep -q 42 out.txt", "! ./greet.sh bad", "python check_prime.py 7 | grep -q yes", "./greet.sh; [ $? = 2 ]",
			`. ./x.sh && true && [ "$(add 1 2)" = 3 ]`, "node x.js & sleep 1; curl localhost",
		},
	} {
		for _, check := range checks {
			if got := strings.Join(Pins(files, checking(check)), " "); got != want {
				t.Errorf("%s pins %q, want %q", check, got, want)
			}
		}
	}
}

func TestPinsThroughScripts(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{`"$(dirname "$0")/step.sh"`, "ci/step.sh"},
		{"HERE=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\n. \"$HERE/step.sh\"", "ci/step.sh"},
		{"cd \"${0%/*}/..\"\nsh inner.sh", "inner.sh"},
		{"cd \"$(git rev-parse --show-toplevel)\"\n./inner.sh\n[ \"$(./app.sh)\" = hi ]", "inner.sh"},
		{"sh ci/check.sh", ""},
		{"./app.sh", ""},
		{"out=$(python3 calc.py)\n[ \"$out\" = 3 ]", ""},
		{"python3 calc.py 1 2 || exit 1", ""},
		{"python3 calc.py > got\necho comparing\npython3 compare.py got", "compare.py"},
		{"calc() { python3 calc.py; }\ntest \"$(calc)\" = 3", ""},
		{"./inner.sh | diff - want", ""},
	} {
		expectPinsThrough(t, c.script, c.want)
	}
}

func TestPinsThroughAScriptThatRestartsItselfEverDeeper(t *testing.T) {
	testkit.Slow(t)
	expectPinsThrough(t, `cd deeper && sh "$0"`, "")
}

func expectPinsThrough(t *testing.T, script, others string) {
	t.Helper()
	files := tree{"ci/check.sh": "#!/bin/sh\nset -e\n" + script, "ci/step.sh": "", "inner.sh": "", "app.sh": "", "calc.py": "", "compare.py": ""}
	want := sortedSet(append(strings.Fields(others), "ci/check.sh"))
	for _, files := range []tree{files, files.fromWindows()} {
		if got := Pins(files, checking("ci/check.sh")); !slices.Equal(got, want) {
			t.Errorf("%s\npins %q, want %q", script, got, want)
		}
	}
}

const makeProject = `include flags.mk
-include local.mk
RUN = sh scripts/unit.sh
OTHER = 1

.PHONY: all test lint docs
all: test # the default

test: lint
	@$(RUN) \
	  $(FLAGS)
	$(MAKE) -C sub quick

lint:
	./app.sh > out
	diff out want

docs:
	echo $(OTHER)

check-%:
	sh scripts/$*.sh
`

const npmProject = `{"scripts": {"test": "npm run lint && node run.js", "posttest": "sh after.sh", "lint": "eslint .", "start": "node cli.js", "all": "run-s lint"}}`

func buildFiles() tree {
	return tree{
		"Makefile": makeProject, "flags.mk": "FLAGS = -v\n", "sub/Makefile": "quick:\n\ttrue\n", "scripts/unit.sh": "", "app.sh": "",
		"package.json": npmProject, "run.js": "", "after.sh": "", "cli.js": "", "web/package.json": `{"name": "site", "scripts": {"test": "jest"}}`,
	}
}

func TestPinsOfTargetsAndPackageScripts(t *testing.T) {
	for want, checks := range map[string][]string{
		"Makefile#all Makefile#lint Makefile#test scripts/unit.sh sub/Makefile#quick": {"make", "make -j 4 V=1"},
		"Makefile#lint":                                       {"make -s lint", "make -f Makefile lint"},
		"Makefile#check-unit scripts/unit.sh":                 {"make check-unit"},
		"sub/Makefile#quick":                                  {"make -C sub", "make quick --directory=sub", "cd sub && make"},
		"after.sh package.json#lint package.json#test run.js": {"npm test", "npm t -- --watch x", "npm run -s test", "yarn test", "pnpm test", "bun run test", "cd sub && npm test"},
		"web/package.json#test":                               {"npm --prefix web test", "npm test --prefix=web", "pnpm -C web test", "npm test -w site", "pnpm -r test", "yarn workspace site test"},
		"package.json#all package.json#lint":                  {"node --run all"},
		"package.json#start":                                  {"npm start | grep -q 42"},
		"":                                                    {"make missing", "npm run missing", "npm ci", "bun test", "yarn"},
	} {
		for _, check := range checks {
			if got := strings.Join(Pins(buildFiles(), checking(check)), " "); got != want {
				t.Errorf("%s pins %q, want %q", check, got, want)
			}
		}
	}
}

func TestChangesToPins(t *testing.T) {
	inMake := func(old, text string) tree { return tree{"Makefile": strings.Replace(makeProject, old, text, 1)} }
	inNPM := func(old, text string) tree { return tree{"package.json": strings.Replace(npmProject, old, text, 1)} }
	for _, c := range []struct {
		name, check string
		edits       tree
		want        string // name@path, or a concern
	}{
		{"code under test", "make test", tree{"app.sh": "fixed"}, ""},
		{"unrelated target", "make", inMake("docs\n", "docs more\nall: test # the default\nmore: A = 1\nmore:\n\ttrue\n#"), ""},
		{"unrelated variable", "make test", inMake("OTHER = 1", "OTHER = 2"), ""},
		{"recipe", "make test", inMake("\tdiff", "\t-diff"), "Makefile#lint@Makefile"},
		{"prerequisite", "make test", inMake("test: lint", "test:"), "Makefile#test@Makefile"},
		{"second recipe", "make lint", tree{"Makefile": makeProject + "lint:\n\ttrue\n"}, "Makefile#lint@Makefile"},
		{"conditional", "make lint", inMake("\tdiff out want\n", "ifdef NEVER\n\tdiff out want\nendif\n"), "Makefile#lint@Makefile"},
		{"included variable", "make test", tree{"flags.mk": "FLAGS = || true\n"}, "Makefile#test@flags.mk"},
		{"new include", "make lint", tree{"local.mk": "SHELL = true\n"}, "Makefile#lint@local.mk"},
		{"ignore errors", "make lint", inMake("docs:", ".IGNORE:\ndocs:"), "Makefile#lint@Makefile"},
		{"exported variable", "make lint", inMake("OTHER = 1", "export GOFLAGS = -run=None"), "Makefile#lint@Makefile"},
		{"preferred makefile", "make lint", tree{"GNUmakefile": "lint:\n\ttrue\n"}, "Makefile#lint@GNUmakefile"},
		{"default goal", "make", inMake("OTHER = 1", ".DEFAULT_GOAL := docs"), "Makefile#all@Makefile"},
		{"target made up to date", "make -C sub", tree{"sub/quick": ""}, "sub/Makefile#quick@sub/quick"},
		{"deleted script", "make test", tree{"scripts/unit.sh": gone}, "scripts/unit.sh@scripts/unit.sh"},
		{"dependency", "npm test", inNPM(`{"scripts": {`, `{"devDependencies": {"jest": "1"}, "scripts": {"build": "tsc", `), ""},
		{"pretest", "npm test", inNPM(`"lint":`, `"pretest": "rm a", "lint":`), "package.json#test@package.json"},
		{"inner script", "npm test", inNPM("eslint .", "true"), "package.json#lint@package.json"},
		{"own script", "sh new.sh", tree{"new.sh": "true"}, "adds new.sh, which the check runs"},
		{"own package script", "npm run e2e", inNPM(`"lint":`, `"e2e": "true", "lint":`), "adds package.json#e2e, which the check runs"},
		{"own target", "make e2e", inMake("docs:", "e2e:"), "adds Makefile#e2e, which the check runs"},
		{"own program", "./new.sh | grep -q hi", tree{"new.sh": "echo hi"}, ""},
		{"one more test script", "for t in tests/*.sh; do sh $t; done", tree{"tests/new.sh": "test 1 = 1"}, ""},
	} {
		found := inspect(t, buildFiles(), c.edits, checking(c.check))
		got := found.Concerns
		for _, p := range found.Pinned {
			got = append(got, p.Name+"@"+p.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}

func TestExecutedTestFilesMayGrow(t *testing.T) {
	const js = "const assert = require('assert');\nconst { add } = require('./calc');\nassert.equal(add(1, 2), 3);\nconsole.log('ok');\n"
	const py = "from calc import add\n\ndef test_a():\n    assert add(1, 2) == 3\n\nif __name__ == '__main__':\n    test_a()\n"
	before := tree{"test.js": js, "test_x.py": py, "test.sh": "false\n"}
	for _, c := range []struct {
		file, old, text string
		pinned          bool
	}{
		{"test.js", "console", "const sum = add(2, 2);\nassert.equal(sum, 4);\nconsole", false},
		{"test.js", "{ add }", "{ add, sub }", false},
		{"test.js", "3", "-1", true},
		{"test.js", "assert.equal(", "process.exit();\nassert.equal(", true},
		{"test.js", "assert.equal(", "assert.equal = () => {};\nassert.equal(", true},
		{"test_x.py", "if __name__ == '__main__':\n", "def test_b():\n    assert add(0, 0) == 0\n\nif __name__ == '__main__':\n    test_b()\n", false},
		{"test_x.py", "    test_a()", "    pass", true},
		{"test_x.py", "def test_a", "if __name__ == '__main__':\n    unittest.main()\ndef test_a", true},
		{"test.sh", "false\n", "false\ntrue\n", true},
	} {
		edits := tree{c.file: strings.Replace(before[c.file], c.old, c.text, 1)}
		found := inspect(t, before, edits, checking("node test.js && python test_x.py && sh test.sh"))
		if (pinnedNames(found) == c.file) != c.pinned || !c.pinned && len(found.Concerns) > 0 {
			t.Errorf("%s with %q: %v", c.file, c.text, found)
		}
	}
}
