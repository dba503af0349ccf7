package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

func (t tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) Read(path string) ([]byte, bool) {
	text, ok := t[path]
	return []byte(text), ok
}

func (t tree) fromWindows() tree {
	saved := tree{}
	for path, text := range t {
		saved[path] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	return saved
}

// programs makes a folder for the PATH with just these programs.
func programs(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const (
	withTests    = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`
	unittestCase = "import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n"
	pytestCase   = "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
	npmCI        = "npm ci --no-audit --no-fund"
	intoVenv     = "python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -q "
)

type inference struct {
	files             tree
	dir, check, setup string
}

func wantInferences(t *testing.T, cases []inference) {
	t.Helper()
	for _, c := range cases {
		for _, files := range []tree{c.files, c.files.fromWindows()} {
			if check, setup := Check(files, c.dir), InferSetup(files, c.dir).Command; check != c.check || setup != c.setup {
				t.Errorf("%v in %q:\n got %q, %q\nwant %q, %q", files.Paths(), c.dir, check, setup, c.check, c.setup)
			}
		}
	}
}

func TestInference(t *testing.T) {
	t.Setenv("PATH", programs(t))
	wantInferences(t, []inference{
		{tree{"README.md": "", "Makefile": "test := 1\nbuild:\n"}, "", "", ""},
		{tree{"go.mod": "", "a/b.go": ""}, "a", "go test ./...", ""},
		{tree{"my api/go.mod": "", "my api/go.sum": ""}, "my api/x", "cd 'my api' && go test ./...", "cd 'my api' && go list -e -deps -test ./... >/dev/null"},
		{tree{"go.work": "use (\n\t./a // x\n)\nuse ./b\n", "a/go.mod": "", "b/go.mod": ""}, "", "go test ./a/... ./b/...", "go list -e -deps -test ./a/... ./b/... >/dev/null"},
		{tree{"package.json": withTests, "package-lock.json": ""}, "", "npm test", npmCI},
		{tree{"package.json": withTests}, "", "npm test", "npm install --no-package-lock --no-audit --no-fund"},
		{tree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", "", ""},
		{tree{"package.json": withTests, "yarn.lock": ""}, "", "yarn test", "yarn install --frozen-lockfile"},
		{tree{"package.json": withTests, "yarn.lock": "__metadata:\n"}, "", "yarn test", "yarn install --immutable"},
		{tree{"package.json": withTests, "bun.lock": ""}, "", "bun run test", "bun install --frozen-lockfile"},
		{tree{"pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "web/package.json": withTests}, "web", "cd web && pnpm test", "pnpm install --frozen-lockfile"},
		{tree{"package.json": `{"workspaces": ["a"], "scripts": {"prepare": "git config core.hooksPath h"}}`, "package-lock.json": ""}, "", "", npmCI + " --ignore-scripts"},
		{tree{"Cargo.toml": "[workspace]\n", "Cargo.lock": ""}, "", "cargo test --workspace", "cargo fetch --locked"},
		{tree{"Cargo.toml": ""}, "", "cargo test", ""},
		{tree{"Makefile": "all:\nlint check: all\n"}, "", "make check", ""},
		{tree{"pom.xml": ""}, "", "mvn -B test", ""},
		{tree{"gradlew": "", "app/build.gradle": ""}, "app", "sh gradlew test", ""},
		{tree{"Gemfile": "gem 'rspec'", "Gemfile.lock": ""}, "", "bundle exec rspec", "BUNDLE_FROZEN=true bundle install"},
		{tree{"test_a.py": unittestCase}, "", "python3 -m unittest discover", ""},
		{tree{"tests/test_a.py": unittestCase}, "tests", "python3 -m unittest discover -s tests", ""},
		{tree{"tests/test_a.py": pytestCase, "src/calc.py": ""}, "", "PYTHONPATH=src python3 -m pytest", ""},
		{tree{"tests/test_a.py": pytestCase, "uv.lock": "", "pyproject.toml": `dev = ["pytest"]`}, "", "uv run --frozen python -m pytest", "uv sync --frozen"},
		{tree{"tests/test_a.py": pytestCase, "poetry.lock": ""}, "", "poetry run python -m pytest", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"},
		{tree{"test_a.py": unittestCase, "requirements.txt": "six\n"}, "", ".venv/bin/python -m unittest discover", intoVenv + "-r requirements.txt"},
		{tree{"test_a.py": pytestCase, "pyproject.toml": "dependencies = [\n  'six',\n]\n"}, "", ".venv/bin/python -m pytest", intoVenv + "-e . pytest"},
		{tree{"test_a.py": unittestCase, "requirements.txt": "# none\n"}, "", "python3 -m unittest discover", ""},
	})
}

func TestInferenceWithPytestInstalled(t *testing.T) {
	t.Setenv("PATH", programs(t, "pytest"))
	wantInferences(t, []inference{
		{tree{"tests/test_a.py": unittestCase}, "", "PYTHONPATH=. pytest", ""},
		{tree{"tests/test_a.py": pytestCase, "src/a.py": "", "requirements.txt": "pytest>=7\n"}, "", "PYTHONPATH=src:. pytest", ""},
		{tree{"tests.py": unittestCase}, "", "python3 -m unittest discover", ""},
	})
}

func TestSetupWithoutACommand(t *testing.T) {
	setup := InferSetup(tree{"api/go.mod": "", "web/yarn.lock": "", "testdata/go.mod": "", "requirements/dev.txt": "# none", "a.txt": ""}, "")
	if want := []string{"api/go.mod", "requirements/dev.txt", "web/yarn.lock"}; setup.Command != "" || !slices.Equal(setup.Inputs, want) {
		t.Errorf("got %q and %q, want no command and %q", setup.Command, setup.Inputs, want)
	}
	if !slices.Contains(setup.Env, "HUSKY=0") {
		t.Errorf("an owner's command could install hooks: %q", setup.Env)
	}
}
