package guard

import "testing"

const snapshots = "// Jest Snapshot v1\n\nexports[`b 1`] = `\nb\n\nb\n`;\n"

func TestConcernsAboutFiles(t *testing.T) {
	const pyproject = "[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = '-q'\n"
	before := tree{
		"go.mod": "module a\n", "calc/calc.go": "package calc\n", "calc/calc_test.go": goTests, "calc/testdata/want.txt": "3\n",
		"tests/test_calc.py": pythonTests, "tests/__init__.py": "", "tests/README.md": "a\n", "pyproject.toml": pyproject,
		"package.json": `{"jest": {"bail": 1}}`, "__snapshots__/a.snap": snapshots, "src/lib.rs": rustSource, "expected.txt": "a\n", "out.txt": "a\n",
	}
	for name, c := range map[string]struct {
		edits tree
		want  string
	}{
		"source":            {tree{"calc/calc.go": "package calc\nfunc init() {}\n", "out.txt": "ok", "tests/README.md": "b", "api/openapi_spec.py": "", "calc/test.go": "func init() {}"}, ""},
		"new tests":         {tree{"b_test.go": goTests, "b.test.js": jsTests, "tests/test_b.py": "import sys\nsys.path.insert(0, '.')\n" + pythonTests, "tests/b.rs": rustSource}, ""},
		"new test data":     {tree{"calc/testdata/new/go.mod": "module b\n", "calc/testdata/conftest.py": ""}, ""},
		"new snapshot":      {tree{"__snapshots__/a.snap": snapshots + "\nexports[`c 1`] = `c`;\n"}, ""},
		"dependencies":      {tree{"go.mod": "module a\nrequire b v1\n", "pyproject.toml": "[tool.ruff]\n" + pyproject + "[dependency-groups]\ndev = ['pytest']\n", "package.json": `{"devDependencies":{"jest":"1"},"jest":{"bail":1}}`}, ""},
		"other settings":    {tree{".npmrc": "save-exact=true\n", "vite.config.ts": "export default {}", "tool/go.mod": "module b\n", "setup.cfg": "[flake8]\n"}, ""},
		"rename":            {tree{"tests/test_calc.py": gone, "tests/test_sum.py": pythonTests, "src/lib.rs": gone, "src/text.rs": rustSource}, ""},
		"moved package":     {tree{"calc/calc_test.go": gone, "sum/calc_test.go": goTests}, ""},
		"deletion":          {tree{"calc/calc_test.go": gone}, "deletes the tests in calc/calc_test.go"},
		"inline deletion":   {tree{"src/lib.rs": gone}, "deletes the tests in src/lib.rs"},
		"package marker":    {tree{"tests/__init__.py": gone}, "tests/__init__.py"},
		"rename to unrun":   {tree{"tests/test_calc.py": gone, "tests/old_calc.py": pythonTests}, "deletes"},
		"move out of reach": {tree{"tests/test_calc.py": gone, "old/test_calc.py": pythonTests}, "deletes"},
		"move to ignored":   {tree{"calc/calc_test.go": gone, "_old/calc_test.go": goTests}, "deletes"},
		"other platform":    {tree{"calc/calc_test.go": gone, "calc/calc_plan9_test.go": goTests}, "deletes"},
		"golden file":       {tree{"calc/testdata/want.txt": "4\n"}, "changes the test data calc/testdata/want.txt"},
		"expected output":   {tree{"expected.txt": gone}, "deletes the test data"},
		"snapshot":          {tree{"__snapshots__/a.snap": snapshots + "\nexports[`b 1`] = `c`;\n"}, "changes the test data"},
		"conftest":          {tree{"tests/conftest.py": ""}, "test configuration in tests/conftest.py"},
		"pytest section":    {tree{"pyproject.toml": pyproject + "testpaths = [\n  'none',\n]\n"}, "test configuration"},
		"setup.cfg":         {tree{"setup.cfg": "[tool:pytest]\naddopts = --co\n"}, "test configuration"},
		"jest key":          {tree{"package.json": `{"jest": {"testMatch": []}}`}, "test configuration"},
		"vitest file":       {tree{"vitest.config.mts": ""}, "test configuration"},
		"vite test key":     {tree{"vite.config.ts": "export default { test: { exclude: ['**'] } }"}, "test configuration"},
		"script shell":      {tree{".npmrc": "script-shell=/bin/true\n"}, "test configuration"},
		"cargo":             {tree{"Cargo.toml": "[lib]\ntest = false\n"}, "test configuration"},
		"go ignore":         {tree{"go.mod": "module a\nignore ./calc\n"}, "test configuration"},
		"go.work":           {tree{"go.work": "use ./tool\n"}, "test configuration"},
		"nested module":     {tree{"calc/go.mod": "module b\n"}, "hides the tests"},
		"runner shadowed":   {tree{"unittest.py": ""}, "stand in for the test runner"},
		"new TestMain":      {tree{"calc/main_test.go": "package calc\n\nfunc TestMain(m *testing.M) {}\n"}, "runs around all tests"},
		"new file exits":    {tree{"tests/test_a.py": "import os\nos._exit(0)\n"}, "early exit"},
		"new file patches":  {tree{"tests/test_a.py": "import calc\ncalc.add = max\n"}, "adds `calc.add = max`"},
	} {
		wantConcern(t, name, inspect(t, before, c.edits, checking("go test ./...")), c.want)
	}
}

func TestMoveOutOfTheCheckedFolder(t *testing.T) {
	found := inspect(t, tree{"calc/a_test.go": goTests}, tree{"calc/a_test.go": gone, "sum/a_test.go": goTests}, checking("go test ./calc/..."))
	wantConcern(t, "move", found, "deletes the tests in calc/a_test.go")
}
