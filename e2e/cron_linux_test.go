package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"yomp/internal/proc"
	"yomp/internal/testkit"
)

// newShop is the ~/shop of docs/timers.md. Its agent makes a file, and then waits for $OUT/go.
func newShop(t *testing.T) (p *project, home string, out func(string) string) {
	p = newProject(t, "", nil)
	out = p.scratch()
	p.sh(`mkdir -p ~/go/bin && ln -s "$PWD" ~/shop && ln -s "$(command -v yomp)" "$(command -v git)" ~/go/bin`)
	p.yomp("goal", "create", "Files", "--review-every", "0")
	p.yomp("config", "set", "host", "command")
	p.yomp("config", "set", "agent-cmd", "OUT="+proc.Getenv(p.env, "OUT")+"; "+makeFile+
		`; echo $YOMP_AGENT_ID >>$OUT/launches; until test -e $OUT/go; do sleep 0.05; done`)
	return p, proc.Getenv(p.env, "HOME"), out
}

// cronJob is the command that cron would start for a table of variables and one job.
func cronJob(table, home string) *exec.Cmd {
	lines := strings.Split(strings.ReplaceAll(table, "/home/me", home), "\n")
	job := strings.SplitN(lines[len(lines)-1], " ", 6)[5]
	// What follows a bare % is the command's input.
	job = strings.ReplaceAll(regexp.MustCompile(`^(\\.|[^%])*`).FindString(job), `\%`, "%")
	cmd := exec.Command("/bin/sh", "-c", job)
	cmd.Dir, cmd.Env = home, append([]string{"HOME=" + home, "LOGNAME=me", "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}, lines[:len(lines)-1]...)
	return cmd
}

func TestCronLaunchesOnlyForWorkAndNeverTwiceAtOnce(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "flock")
	p, home, out := newShop(t)
	tick := func(status int, launches string) {
		t.Helper()
		if r := p.replyOf(cronJob(recipe(t, "crontab"), home)); r != (reply{status: status}) || out("launches") != launches {
			t.Fatalf("%+v after the launches %q; any output would be mailed\n%s", r, out("launches"), p.sh("cat ~/*.log"))
		}
	}
	ready := home + "/ready"
	first := p.yomp("todo", "add", "Make a", "--check", "test -f a", "--until", "test -e "+ready).get("todo.todo_id")
	p.yomp("todo", "add", "Make b", "--check", "test -f b", "--after", first)
	tick(3, "")
	gate := p.yomp("gate", "open", "May I?", "--blocks", first).get("gate.gate_id")
	tick(3, "")

	p.yomp("gate", "approve", gate)
	p.yomp("todo", "add", "Make c", "--check", "test -f c")
	working := cronJob(recipe(t, "crontab"), home)
	if err := working.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.WriteFile(proc.Getenv(p.env, "OUT")+"/go", nil, 0o600); _ = working.Wait() })
	until(t, "the first launch", func() bool { return out("launches") != "" })
	p.yomp("todo", "add", "Make d", "--check", "test -f d")
	tick(1, "runner\n")
	p.sh("touch $OUT/go")
	_ = working.Wait()
	p.expect(p.yomp("status"), "todos.done=2", "todos.waiting=2")

	p.sh("touch ~/ready")
	until(t, "the probe to come due", func() bool {
		wake, err := time.Parse(time.RFC3339, p.yomp("quota", "should-run").get("wake_at"))
		return err == nil && wake.Before(time.Now())
	})
	all := strings.Repeat("runner\n", 4)
	tick(0, all)
	tick(0, all)
	if got := p.sh(`git ls-tree --name-only yomp/files; cat ~/shop-????-??-??.log`); !strings.HasPrefix(got, "a\nb\nc\nd\n") || !strings.Contains(got, "(done)") {
		t.Fatalf("landed: %q", got)
	}
}
