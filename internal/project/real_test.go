package project

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

// A sample is a repository whose source subtracts where it should add.
type sample struct {
	needs, source string
	files         tree
}

const (
	pythonSource = "def add(a, b):\n    return a - b\n"
	npmLock      = `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"same": "file:same"}},
		"node_modules/same": {"resolved": "same", "link": true}, "same": {"version": "1.0.0"}}}`
)

func npmSample(more tree) sample {
	files := tree{
		"package.json":      `{"scripts": {"test": "node test.js"}, "dependencies": {"same": "file:same"}}`,
		"same/package.json": `{"name": "same", "version": "1.0.0"}`, "same/index.js": "module.exports = x => x",
		"calc.js": "exports.add = (a, b) => require('same')(a - b)", "test.js": "require('assert').equal(require('./calc').add(1, 2), 3)",
	}
	maps.Copy(files, more)
	return sample{"npm", "calc.js", files}
}

func TestRealProjects(t *testing.T) {
	for name, s := range map[string]sample{
		"go": {"go", "calc.go", tree{
			"go.mod": "module calc\n", "go.sum": "", "calc.go": "package calc\nfunc add(a, b int) int { return a - b }\n",
			"calc_test.go": "package calc\nimport \"testing\"\nfunc TestAdd(t *testing.T) { if add(1, 2) != 3 { t.Fail() } }\n",
		}},
		"npm":                  npmSample(tree{"package-lock.json": npmLock}),
		"npm without lockfile": npmSample(nil),
		"npm with hooks":       npmSample(tree{"package.json": `{"scripts": {"test": "node test.js", "prepare": "git config core.hooksPath h"}, "dependencies": {"same": "file:same"}}`}),
		"pytest":               {"pytest", "calc.py", tree{"calc.py": pythonSource, "tests/test_calc.py": pytestCase}},
		"pytest with src":      {"pytest", "src/calc/__init__.py", tree{"src/calc/__init__.py": pythonSource, "tests/test_calc.py": pytestCase}},
	} {
		t.Run(name, func(t *testing.T) {
			if s.needs == "npm" && name != "npm" {
				testkit.Slow(t)
			}
			s.run(t, Check(s.files, ""))
		})
	}
}

func TestRealUnittestLayouts(t *testing.T) {
	for _, layout := range []string{"test_calc.py", "calc_test.py", "tests/test_calc.py", "tests/test_calc.py tests/__init__.py", "tests/unit/test_calc.py"} {
		t.Run(layout, func(t *testing.T) {
			files := tree{"calc.py": pythonSource}
			for file := range strings.FieldsSeq(layout) {
				files[file] = ""
			}
			files[strings.Fields(layout)[0]] = unittestCase
			testkit.Need(t, "python3")
			path := os.Getenv("PATH")
			t.Setenv("PATH", programs(t)) // hide pytest from the inference
			check := Check(files, "")
			t.Setenv("PATH", path)
			sample{"python3", "calc.py", files}.run(t, check)
		})
	}
}

// run also requires that nothing is left for git to see but the fix.
func (s sample) run(t *testing.T, check string) {
	testkit.Need(t, "git", "sh", s.needs)
	dir, setup := t.TempDir(), InferSetup(s.files, "")
	write := func(file, text string) {
		file = filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	sh := func(script string, succeeds bool) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), setup.Env...)
		out, err := cmd.CombinedOutput()
		if (err == nil) != succeeds {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	for file, text := range s.files {
		write(file, text)
	}
	config := sh("git init -q && git add . && cat .git/config", true)
	write(".git/info/exclude", strings.Join(slices.Concat(Litter(), setup.Products), "\n"))
	sh(setup.Command, true)
	sh(check, false)
	write(s.source, strings.Replace(s.files[s.source], "a - b", "(a + b)", 1))
	sh(check, true)
	if left := sh("git ls-files --modified --others --exclude-standard", true); left != s.source+"\n" {
		t.Errorf("git sees:\n%s", left)
	}
	if now := sh("cat .git/config", true); now != config {
		t.Errorf("set-up changed git's configuration:\n%s", now)
	}
}
