package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// ecosystem is what to expect of a project whose source subtracts where it should add.
type ecosystem struct {
	source        string
	setup, check  string // as inferred
	fails, passes string // in the output of its tests
}

// expectRepair runs yomp with nothing but an objective. The projects have no
// .gitignore, so whatever their tools leave would land if yomp let it.
func (h *hosted) expectRepair(e ecosystem) {
	h.t.Helper()
	test := scripted.Shell(e.check + "; echo status $?")
	fix := scripted.Shell("sed 's/a - b/(a + b)/' " + e.source + " > fixed && cat fixed > " + e.source + " && rm fixed")
	r := h.run([]steps{{test, fix, test}, {acceptOverMCP}}, "Make addition add")
	h.expect(r, "goal.status=done", "goal.check="+e.check, "spent.turns=2")
	h.expect(h.yomp("history"), "turns.0.host="+h.host, "turns.0.proof=reviewed", "turns.1.report.verdict=accept")

	h.expectText("the plan", r.stderr, e.setup, e.check+" (inferred from the project; fails now")
	h.expectText("the agent's first test run", h.request(1, 1).Output, e.fails, "status 1")
	h.expectText("the agent's second test run", h.request(1, 3).Output, e.passes, "status 0")
	h.expectText("the review's brief", h.request(2, 0).Prompt, "(a + b)")
	h.expectShell("git diff --name-status main "+r.get("goal.branch"), "M\t"+e.source)
}

func TestGoProjectNeedsNoFlags(t *testing.T) {
	testkit.Need(t, "go")
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	withEachHost(t, map[string]string{
		"go.mod":  "module calc\n\ngo 1.21\n",
		"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
		"calc_test.go": `package calc

import "testing"

func TestAdd(t *testing.T) {
	if sum := Add(1, 2); sum != 3 {
		t.Fatal("the sum is", sum)
	}
}
`,
	}, func(_ *testing.T, h *hosted) {
		h.env = append(h.env, "GOCACHE="+strings.TrimSpace(string(cache)))
		h.expectRepair(ecosystem{source: "calc.go", check: "go test ./...", fails: "the sum is -1", passes: "ok  \tcalc"})
	})
}

func TestNpmProjectNeedsNoFlags(t *testing.T) {
	testkit.Need(t, "npm")
	withEachHost(t, map[string]string{
		"package.json": `{"name": "calc", "scripts": {"test": "node test.js"}, "dependencies": {"is-number": "7.0.0"}}`,
		"calc.js":      "const isNumber = require('is-number')\nexports.add = (a, b) => isNumber(a) && isNumber(b) ? a - b : NaN\n",
		"test.js":      "require('assert').strictEqual(require('./calc').add(1, 2), 3)\nconsole.log('it adds')\n",
	}, func(t *testing.T, h *hosted) {
		// Only this install has the machine's settings and network. It fills the cache for set-up.
		cache := t.TempDir()
		install := exec.Command("npm", "install", "--cache", cache, "--omit-lockfile-registry-resolved=false", "--no-audit", "--no-fund")
		install.Dir = h.dir
		if output, err := install.CombinedOutput(); err != nil {
			testkit.Missing(t, "npm cannot install from its registry: %v\n%s", err, output)
		}
		h.sh("git add package-lock.json && git -c user.name=Dev -c user.email=dev@example.com commit -q -m Lock")
		h.env = append(h.env, "npm_config_cache="+cache, "npm_config_offline=true", "npm_config_replace_registry_host=never")
		h.expectRepair(ecosystem{source: "calc.js", setup: "Set-up   npm ci", check: "npm test", fails: "-1 !== 3", passes: "it adds"})
	})
}

func TestPythonProjectNeedsNoFlags(t *testing.T) {
	testkit.Need(t, "pytest")
	withEachHost(t, map[string]string{
		"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1.0\"\n",
		"src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
		"tests/test_calc.py":   "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
	}, func(_ *testing.T, h *hosted) {
		h.expectRepair(ecosystem{source: "src/calc/__init__.py", check: "PYTHONPATH=src:. pytest", fails: "assert -1 == 3", passes: "1 passed"})
	})
}
