package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"yomp/internal/testkit"
)

// TestDashboardInChromium plays testdata/browser.mjs, in which a person uses the pages.
func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node", "chromium")
	modules := filepath.Join(testkit.Root(), ".ci", "js")
	if _, err := os.Stat(filepath.Join(modules, "node_modules", "playwright-core")); err != nil {
		testkit.Missing(t, "the browser's driver is not installed: run `npm ci` in .ci/js")
	}
	chromium, _ := exec.LookPath("chromium")
	story, _ := filepath.Abs("testdata/browser.mjs")
	p := newProject(t, "", map[string]string{"answer": "41\n", "agent.sh": `
if grep -q 'APPROVED. Yes, go on'; then echo 42 > answer; echo '{"yomp_usage":{"input_tokens":1200,"output_tokens":34}}'; exit; fi
echo '<img src=x onerror="alert(1)"> thinking'
until [ -e "$HOME/go" ]; do sleep 0.05; done
yomp gate open 'Is it <b>42</b>?'
`})
	cmd := p.command("node", story, modules, chromium, os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.expect(p.yomp("results"), "results.0.todo.proof=checked", "goal.limits.max_turns=12")
}
