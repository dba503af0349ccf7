package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"yomp/internal/testkit"
)

func TestOfficialInspectorListsAndCallsTheTools(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	testkit.Need(t, "node")
	inspector := filepath.Join(testkit.Root(), ".ci", "inspector", "node_modules", ".bin", "mcp-inspector")
	if _, err := os.Stat(inspector); err != nil {
		testkit.Missing(t, "the pinned inspector is not installed: run `npm ci` in .ci/inspector")
	}
	node, _ := exec.LookPath("node")
	p := newProject(t, "", nil)
	p.sh(fmt.Sprintf(`ln -s %q "$PATH"`, node))
	// Each call starts a server of its own, so the Agent needs a name.
	p.env = append(p.env, "YOMP_AGENT_ID=inspector")
	inspect := func(method string, args ...string) reply {
		t.Helper()
		r := p.replyOf(p.command(inspector, append([]string{"--cli", "yomp", "mcp", "--method", method}, args...)...))
		if r.status != 0 {
			t.Fatalf("%s %q: %+v", method, args, r)
		}
		return r
	}

	list := inspect("tools/list")
	var listed []string
	for i := 0; list.get(fmt.Sprint("tools.", i)) != "<missing>"; i++ {
		listed = append(listed, list.get(fmt.Sprint("tools.", i, ".name")))
	}
	call := func(tool string, args ...string) reply {
		t.Helper()
		flags := []string{"--tool-name", tool}
		for _, arg := range args {
			flags = append(flags, "--tool-arg", arg)
		}
		result := inspect("tools/call", flags...)
		r := reply{stdout: result.get("content.0.text")}
		if !slices.Contains(listed, tool) || (result.get("isError") == "true") != (r.get("ok") == "false") {
			t.Fatalf("%s, of the listed %q, gave %s", tool, listed, result.stdout)
		}
		return r
	}

	p.expect(call("goal_create", "objective=Deliver the report"), "goal.status=active")
	todo := call("todo_add", "title=Write it", "priority=P1", "check=cat report.txt").get("todo.todo_id")
	next := call("next")
	p.expect(next, "action=work", "todo.todo_id="+todo, "todo.priority=P1")
	p.expect(call("done", "turn_id="+next.get("turn_id")), "error.code=check_failed")
	p.write("report.txt", "The report.")
	p.expect(call("done", "turn_id="+next.get("turn_id")), "outcome=complete")
	p.expect(p.yomp("status"), "goal.status=done", "spent.turns=1")
}
