package e2e

import (
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit/scripted"
)

func TestRunThatOnlyWaitsEndsAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	tick := func(checks, turns string, flags ...string) {
		t.Helper()
		p.sh(": > $OUT/checks")
		r := p.try(append([]string{"run", "--no-wait"}, flags...)...)
		p.expect(r, "action=wait", "spent.turns="+turns)
		if ran := out("checks"); r.status != 3 || (ran == "") != (checks == "none") {
			t.Fatalf("status %d after the checks %q, want %s\n%s", r.status, ran, checks, r.stderr)
		}
	}
	p.yomp("goal", "create", "Files", "--review-every", "0", "--check", "echo ran >> $OUT/checks; false")
	p.yomp("todo", "add", "Make z", "--not-before", "2999-01-01T00:00:00Z")
	p.yomp("config", "set", "host", "command")
	p.yomp("config", "set", "agent-cmd", makeFile)
	tick("some", "0") // the first run tries its settings
	tick("none", "0")
	tick("some", "0", "--turn-timeout", "5m")
	tick("none", "0", "--turn-timeout", "5m")

	// The owner's own view has no work that is for the runner alone.
	p.yomp("todo", "add", "Make a", "--check", "test -f a", "--assignee", "runner")
	tick("some", "1")
	p.yomp("todo", "add", "Make b", "--check", "test -f b")
	tick("none", "1", "--daily-turns", "1")
	if limits := p.yomp("quota", "should-run").get("reason"); !strings.Contains(limits, "--daily-turns") {
		t.Errorf("the limit was not kept: %s", limits)
	}
}

func TestRunOnARestingHostStartsOnlyForAnotherAccount(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "codex", wrongAnswer)
	h.subscribe()
	h.expect(h.run([]steps{{scripted.UsageLimit(time.Now().Add(time.Hour))}}, findTheAnswer...), "action=wait")
	if r := h.try("run", "--no-wait"); r.status != 3 || r.stderr != "" {
		t.Errorf("it exited %d, and started:\n%s", r.status, r.stderr)
	}
	h.env = append(h.env, "CODEX_API_KEY=dummy")
	h.expect(h.run([]steps{{solve}}, "--no-wait"), "goal.status=done")
}
