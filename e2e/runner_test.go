package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

// scratch gives the agent a folder outside the repository, as $OUT, and reads its files.
func (p *project) scratch() func(name string) string {
	dir := p.t.TempDir()
	p.env = append(p.env, "OUT="+dir)
	return func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return string(text)
	}
}

func TestRunSleepsOnAGateAndWakesOnTheAnswer(t *testing.T) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		p := newProject(t, url, nil)
		out := p.scratch()
		_, wait := p.start("run", "Pick a colour", "--check", "grep -q teal colour", "--agent-cmd",
			`echo launch >>$OUT/launches; if grep -q 'Use teal'; then echo teal >colour; else yomp gate open 'Which colour?'; fi`)
		until(t, "the Gate", func() bool { return p.try("status").get("todos.waiting") == "1" })

		// Other events wake the runner, and launch nothing.
		p.yomp("gate", "open", "Lunch?")
		p.expect(p.try("run", "--no-wait"), "action=ask", "spent.turns=1")
		p.yomp("gate", "approve", p.yomp("gate", "list").get("gates.0.gate_id"), "--note", "Use teal")
		p.expect(wait(), "goal.status=done", "spent.turns=2")
		if got := out("launches"); got != "launch\nlaunch\n" {
			t.Fatalf("want one launch before the answer and one after, got %q", got)
		}
	})
}

func TestAStoppedAgentsWorkIsKept(t *testing.T) {
	t.Parallel()
	stops := map[string]func(*project, *os.Process){
		"Ctrl-C":    func(_ *project, runner *os.Process) { _ = runner.Signal(os.Interrupt) },
		"kill -9":   func(_ *project, runner *os.Process) { _ = runner.Kill() },
		"goal stop": func(p *project, _ *os.Process) { p.yomp("goal", "stop") },
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "", nil)
			out := p.scratch()
			runner, wait := p.start("run", "Two halves", "--check", "test -f first -a -f second", "--agent-cmd",
				`if test -f first; then touch second; else touch first; echo started >$OUT/agent; exec sleep 600; fi`)
			until(t, "the agent", func() bool { return out("agent") != "" })
			stop(p, runner.Process)
			if r := wait(); name != "kill -9" {
				p.expect(r, "todos.open=1", "spent.turns=1")
				if r.status != 3 || !strings.Contains(p.sh("git log --name-only --glob=refs/yomp"), "first") {
					t.Fatalf("want status 3 and the work in git, got %+v", r)
				}
			}
			p.yomp("goal", "resume")
			p.expect(p.yomp("run"), "goal.status=done", "spent.turns=2", "latest_done.0.proof=checked")
		})
	}
}

func TestALiveRunnerTakesOverFromOneThatDies(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	p.planFiles(1)
	doomed, _ := p.start("run", "--agent-cmd", "echo started >$OUT/agent; exec sleep 600")
	until(t, "the first agent", func() bool { return out("agent") != "" })
	_, wait := p.start("run", "--agent-cmd", makeFile)
	until(t, "the second runner", func() bool { return strings.Count(p.yomp("history", "--events").stdout, "goal.run") == 2 })
	_ = doomed.Process.Kill()
	p.expect(wait(), "goal.status=done", "spent.turns=2")
}

func TestARunOnADoneGoalWatchesItsMonitors(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"version": "0"})
	p.yomp("run", "Start", "--reviews", "off", "--agent-cmd", "echo x >>log")
	p.yomp("monitor", "add", "Version", "--probe", "cat version", "--every", "50ms")
	p.yomp("monitor", "add", "Slow", "--probe", "sleep 25")
	runner, wait := p.start("run")
	for i, version := range []string{"1", "2"} {
		until(t, "a reading", func() bool {
			return strings.Contains(p.yomp("monitor", "list").stdout, `"last_output":"`+string(rune('0'+i)))
		})
		p.sh("printf " + version + " >new; mv new version")
		until(t, "the change to land", func() bool { return p.yomp("status").get("todos.done") == string(rune('2'+i)) })
	}
	_ = runner.Process.Signal(os.Interrupt)
	p.expect(wait(), "spent.turns=3")
}
