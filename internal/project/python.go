package project

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	pythonManifests  = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini"}
	requirementFiles = []string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements-test.txt", "requirements_test.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt",
	}
)

// A pythonProject is a folder with the test files below it.
type pythonProject struct {
	folder
	tests []string
}

func python(f folder) (plan, bool) {
	py := pythonProject{f, slices.DeleteFunc(f.files(), func(file string) bool { return testPattern(file) == "" })}
	if !py.isProject() {
		return plan{}, false
	}
	p := plan{products: []string{".venv/", "*.egg-info/"}}
	pytest := py.needsPytest()
	interpreter := "python3"
	switch installs := py.installs(); {
	case slices.ContainsFunc(f.upwards(), func(above folder) bool { return above.has("uv.lock") }):
		p.setup, interpreter = py.withUV(pytest)
	case f.has("poetry.lock"):
		p.setup, interpreter = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction", "poetry run python"
	case len(installs) > 0:
		if pytest {
			installs = append(installs, "pytest")
		}
		interpreter = ".venv/bin/python"
		p.setup = "python3 -m venv --system-site-packages .venv && " + interpreter + " -m pip install -q " + strings.Join(installs, " ")
	}
	if len(py.tests) > 0 {
		p.check = f.run(py.check(interpreter, pytest))
	}
	p.setup = f.run(p.setup)
	return p, true
}

// testPattern is the naming scheme that a Python test file follows, or "".
func testPattern(file string) string {
	name, isPython := strings.CutSuffix(path.Base(file), ".py")
	switch {
	case !isPython || strings.HasPrefix(file, "."):
		return ""
	case name == "test" || name == "tests" || strings.HasPrefix(name, "test_"):
		return "test*.py"
	case strings.HasSuffix(name, "_test"):
		return "*_test.py"
	}
	return ""
}

// isProject accepts a folder without a manifest only if its tests are in an
// obvious place, and it is not itself a part of something larger.
func (py pythonProject) isProject() bool {
	if py.hasPythonManifest() {
		return true
	}
	if py.dir != "." && (py.has("__init__.py") || inTestFolder(py.dir+"/") || slices.ContainsFunc(py.upwards(), folder.hasPythonManifest)) {
		return false
	}
	return slices.ContainsFunc(py.tests, func(file string) bool {
		top, _, nested := strings.Cut(file, "/")
		return !nested || inTestFolder(top+"/") || py.has(top+"/__init__.py")
	})
}

func (f folder) hasPythonManifest() bool {
	return f.has(pythonManifests...) || f.has(requirementFiles...) && !inTestFolder(f.dir+"/")
}

func inTestFolder(file string) bool { return containsAny("/"+file, "/tests/", "/test/") }

func (py pythonProject) declaresPytest() bool {
	return py.has("pytest.ini", "conftest.py", "tests/conftest.py") ||
		strings.Contains(py.text(pythonManifests...)+py.text(requirementFiles...), "pytest")
}

// needsPytest is also true of plain test functions, which unittest would pass over.
func (py pythonProject) needsPytest() bool {
	return py.declaresPytest() || slices.ContainsFunc(py.tests, func(file string) bool {
		return containsAny("\n"+py.text(file), "import pytest", "\ndef test_", "\nasync def test_")
	})
}

func pytestInstalled() bool {
	_, err := exec.LookPath("pytest")
	return err == nil
}

// installs gives pip's arguments. A project that needs only an installed pytest
// is spared a virtual environment.
func (py pythonProject) installs() []string {
	onlyPytest := regexp.MustCompile(`^pytest\s*([<>=~!#].*)?$`)
	var args []string
	for _, file := range requirementFiles {
		for line := range strings.Lines(py.text(file)) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && (!onlyPytest.MatchString(line) || !pytestInstalled()) {
				args = append(args, "-r "+file)
				break
			}
		}
	}
	declared := regexp.MustCompile(`(?m)^\s*(dependencies|install_requires)\s*=\s*\[\s*["']|^\[tool\.poetry\.dependencies\]`)
	if args == nil && declared.MatchString(py.text("pyproject.toml", "setup.py")) {
		args = []string{"-e ."}
	}
	return args
}

func (py pythonProject) withUV(pytest bool) (setup, interpreter string) {
	manifest := py.text("pyproject.toml")
	setup, interpreter = "uv sync --frozen", "uv run --frozen python"
	_, extras, _ := strings.Cut(manifest, "[project.optional-dependencies]")
	extras, _, _ = strings.Cut(extras, "\n[")
	if strings.Contains(extras, "pytest") {
		setup += " --all-extras"
	}
	if pytest && !containsAny(manifest, `"pytest`, `'pytest`) {
		interpreter = "uv run --frozen --with pytest python"
	}
	return setup, interpreter
}

func (py pythonProject) check(interpreter string, pytest bool) string {
	sources := ""
	if slices.ContainsFunc(py.files(), func(file string) bool { return strings.HasPrefix(file, "src/") && path.Ext(file) == ".py" }) {
		sources, interpreter = "src:", "PYTHONPATH=src "+interpreter
	}
	// pytest does not collect test.py or tests.py by itself.
	collected := !slices.ContainsFunc(py.tests, func(file string) bool { return !strings.Contains(path.Base(file), "_") })
	switch {
	case py.has("manage.py") && !pytest:
		return interpreter + " manage.py test"
	case (pytest || collected) && strings.HasSuffix(interpreter, "python3") && pytestInstalled():
		// The first python3 on the PATH need not be the one that has pytest. Unlike
		// python -m, the pytest program leaves this folder off the import path.
		return "PYTHONPATH=" + sources + ". pytest"
	case pytest:
		return interpreter + " -m pytest"
	}
	return py.unittest(interpreter)
}

// unittest starts one discovery for each import root, because discovery does not
// enter a folder that lacks __init__.py.
func (py pythonProject) unittest(interpreter string) string {
	var commands []string
	for _, file := range py.tests {
		start := path.Dir(file)
		for start != "." && py.has(start+"/__init__.py") {
			start = path.Dir(start)
		}
		command := interpreter + " -m unittest discover"
		if start != "." {
			command += " -s " + quote(start)
		}
		if pattern := testPattern(file); pattern != "test*.py" {
			command += " -p " + quote(pattern)
		}
		if !slices.Contains(commands, command) && containsAny(py.text(file), "unittest", "TestCase") {
			commands = append(commands, command)
		}
	}
	return strings.Join(commands, " && ")
}
