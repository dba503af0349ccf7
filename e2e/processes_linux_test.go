package e2e

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"yomp/internal/testkit"
)

// alive is false for a zombie, which only waits to be reaped.
func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNoDetachedGrandchildOutlivesItsTurn(t *testing.T) {
	t.Parallel()
	setsid, err := exec.LookPath("setsid")
	if err != nil {
		testkit.Missing(t, "setsid is not installed")
	}
	for _, crash := range []bool{false, true} {
		p := newProject(t, "", nil)
		out := p.scratch()
		// A stranger's process with the same command line must be left alone.
		stranger := p.command("sleep", "600")
		if err := stranger.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = stranger.Process.Kill(); _ = stranger.Wait() })

		runner, wait := p.start("run", "Daemon", "--check", "false", "--agent-cmd",
			`(`+setsid+` sh -c 'echo $$ >$OUT/pid; exec sleep 600' >/dev/null 2>&1 &); exec sleep 600`)
		until(t, "the grandchild", func() bool { return strings.HasSuffix(out("pid"), "\n") })
		if crash {
			_ = runner.Process.Kill()
			if wait(); !alive(out("pid")) {
				t.Fatal("the grandchild should outlive a killed runner, or this shows nothing")
			}
		}
		if p.yomp("goal", "stop"); crash {
			p.expect(p.try("run"), "todos.running=0", "spent.turns=1")
		} else {
			wait()
		}
		if alive(out("pid")) || !alive(strconv.Itoa(stranger.Process.Pid)) {
			t.Fatalf("after a crash (%t): grandchild alive %t, stranger alive %t", crash, alive(out("pid")), alive(strconv.Itoa(stranger.Process.Pid)))
		}
	}
}

func TestARunOutlivesAHangUpAndASuspension(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	runner := p.command("sh", "-c", `trap "" HUP; exec yomp run Sleep --check "test -f made" --turn-timeout 3s --no-wait \
		--agent-cmd 'echo started >$OUT/agent; until test -e $OUT/go; do sleep 0.01; done; touch made'`)
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	until(t, "the agent", func() bool { return out("agent") != "" })
	_ = runner.Process.Signal(syscall.SIGHUP)
	_ = runner.Process.Signal(syscall.SIGSTOP)
	p.sh("sleep 3.5")
	_ = runner.Process.Signal(syscall.SIGCONT)
	p.sh("sleep 0.2; touch $OUT/go")
	if err := runner.Wait(); err != nil {
		t.Fatal(err)
	}
	p.expect(p.yomp("history"), "turns.len=1", "turns.0.proof=checked")
}

func TestNoProbeOutlivesACrashAndARestart(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	p.yomp("goal", "create", "Wait")
	p.yomp("todo", "add", "Later", "--until", "sleep 600 & echo $! >$OUT/pid; wait")
	runner, wait := p.start("run", "--agent-cmd", "true")
	until(t, "the probe", func() bool { return strings.HasSuffix(out("pid"), "\n") })
	_ = runner.Process.Kill()
	if wait(); !alive(out("pid")) {
		t.Fatal("the probe's child should outlive a killed runner, or this shows nothing")
	}
	p.yomp("goal", "stop")
	if p.try("run"); alive(out("pid")) {
		t.Fatal("the probe's child is still there")
	}
}
