package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"yomp/internal/store"
	"yomp/internal/testkit"
)

// planFiles adds Todos that each ask for a file, and check for it.
func (p *project) planFiles(n int, flags ...string) {
	p.yomp(append([]string{"goal", "create", "Files", "--review-every", "0"}, flags...)...)
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"title":"Make f%d","check":"test -f f%d"}`+"\n", i, i)
	}
	p.write(".git/plan.jsonl", lines.String())
	p.yomp("todo", "add", "--file", ".git/plan.jsonl")
}

const makeFile = `touch $(sed -n 's/^Make //p')`

// meet makes an agent wait until n have started, which only workers that run at once can do.
func meet(n int) string {
	return fmt.Sprintf(`touch $OUT/$YOMP_TURN_ID; until test $(ls $OUT | wc -l) -ge %d; do sleep 0.01; done; `, n)
}

func TestManyTodosLandInALineAndLeaveNoWorktree(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.scratch()
	n := 20
	if *full {
		n = 100
	}
	p.planFiles(n)
	p.expect(p.yomp("run", "--workers", "4", "--agent-cmd", meet(4)+makeFile), fmt.Sprint("todos.done=", n), fmt.Sprint("spent.turns=", n))
	if got := p.sh("git rev-list --count --no-merges main..yomp/files; git ls-tree yomp/files | wc -l; git worktree list | wc -l"); got != fmt.Sprintf("%d\n%d\n1", n, n) {
		t.Fatalf("commits, files and worktrees: %q", got)
	}
}

func TestTwoRunnersShareAGoal(t *testing.T) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		p := newProject(t, url, nil)
		p.scratch()
		p.planFiles(8)
		_, other := p.start("run", "--agent-cmd", meet(2)+makeFile)
		p.expect(p.yomp("run", "--agent-cmd", meet(2)+makeFile), "goal.status=done", "spent.turns=8")
		p.expect(other(), "goal.status=done")
		if got := p.sh("git ls-tree yomp/files | wc -l"); got != "8" {
			t.Fatalf("%s files landed", got)
		}
	})
}

func TestTheSecondOfTwoConflictingTodosGetsTheFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"shared": "old\n"})
	p.scratch()
	p.planFiles(2)
	agent := meet(2) + `brief=$(cat); file=$(echo "$brief" | sed -n 's/^Make //p'); touch $file
		case $brief in *"Resolve the conflicts in: shared"*) echo both >shared ;; *) echo $file >shared ;; esac`
	r := p.yomp("run", "--workers", "2", "--agent-cmd", agent)
	p.expect(r, "spent.turns=3")
	if !strings.Contains(r.stderr, "conflicts with the Goal's branch in shared") || p.sh("git show yomp/files:shared") != "both" || strings.Contains(p.sh("git log -p yomp/files"), "<<<") {
		t.Fatalf("%s\n%s", r.stderr, p.sh("git log -p yomp/files"))
	}
}

func TestWhatLandsIsCheckedTogether(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.scratch()
	p.planFiles(2, "--check", "test ! -f f0 -o ! -f f1", "--max-turns", "2")
	r := p.try("run", "--workers", "2", "--no-wait", "--agent-cmd", meet(2)+makeFile)
	if p.expect(r, "todos.done=1"); !strings.Contains(r.stderr, "passed before this work") {
		t.Fatal(r.stderr)
	}
}

func TestFourWorkersStopWithinOneUsageEventOfASharedLimit(t *testing.T) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		p := newProject(t, url, nil)
		p.scratch()
		p.planFiles(8, "--max-tokens", "1000")
		r := p.try("run", "--workers", "4", "--agent-cmd", meet(4)+`while :; do echo '{"yomp_usage":{"output_tokens":100}}'; sleep 1; done`)
		p.expect(r, "spent.turns=4", "action=stop")
		if spent, _ := strconv.Atoi(r.get("spent.tokens")); spent < 1000 || spent > 1000+4*100 {
			t.Fatalf("spent %d tokens", spent)
		}
	})
}

func TestLandingWaitsWhileTheUserHasTheBranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	_, wait := p.start("run", "Wait", "--check", "test -f made", "--agent-cmd", "git -C "+p.dir+" switch -q yomp/wait; touch made")
	until(t, "the work to wait", func() bool { return p.try("status").get("todos.waiting") == "1" })
	if got := p.sh("git rev-list --count main..yomp/wait; git status --porcelain"); got != "0" {
		t.Fatalf("the branch moved under the user: %q", got)
	}
	p.sh("git switch -q main")
	p.expect(wait(), "goal.status=done", "spent.turns=1")
}

func TestARunnerWakesWhenAVanishedHoldersLeaseEnds(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.planFiles(1)
	p.yomp("next", "--agent-id", "ghost", "--ttl", "2s")
	p.expect(p.yomp("run", "--agent-cmd", makeFile), "goal.status=done", "spent.turns=2")
}

func TestASweepFindsWorkWhoseWakeUpWasLost(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	p.yomp("goal", "create", "Later")
	p.yomp("todo", "add", "Make f", "--check", "test -f f", "--not-before", "2099-01-01T00:00:00Z")
	runner := p.command("sh", "-c", `exec yomp run --agent-cmd 'touch f' 2>$OUT/progress`)
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Process.Kill(); _ = runner.Wait() })
	until(t, "the runner to sleep", func() bool { return strings.Contains(out("progress"), "Waiting") })
	p.sh("sleep 1.5") // past the look that its own start causes

	db := store.Open(filepath.Join(p.dir, ".git", "yomp"), "")
	defer db.Close()
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		tx.Exec(`UPDATE todos SET not_before = 1, due_at = 1`) // with no event
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	until(t, "the sweep", func() bool { return strings.Contains(out("progress"), "landed") })
}

func TestCleanUpKeepsWorktreesThatAreNotItsToRemove(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	out := p.scratch()
	p.sh("git worktree add -q --detach $OUT/foreign; echo mine >$OUT/foreign/dirty; git worktree add -q --detach $OUT/unmounted; mv $OUT/unmounted $OUT/away")
	busy, wait := p.start("run", "Busy", "--check", "false", "--agent-cmd", "echo unsaved >file; pwd >$OUT/where; exec sleep 600")
	until(t, "the busy agent", func() bool { return strings.HasSuffix(out("where"), "\n") })

	p.yomp("run", "Quick", "--check", "test -f made", "--agent-cmd", "touch made")
	if got := p.sh(`cat "$(cat $OUT/where)/file" $OUT/foreign/dirty; git worktree list | grep -c unmounted`); got != "unsaved\nmine\n1" {
		t.Fatalf("got %q", got)
	}
	// Once its runner is dead, the work is committed before the worktree goes.
	_ = busy.Process.Kill()
	wait()
	p.yomp("run", "--goal-id", "quick")
	if got := p.sh("git log -p --glob=refs/yomp/busy"); !strings.Contains(got, "+unsaved") || p.sh("git worktree list | wc -l") != "3" {
		t.Fatalf("%s\n%s", got, p.sh("git worktree list"))
	}
}

func TestTheOwnerHearsOfAGateAndAFinishOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var heard []string
	down := true
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var notice struct{ ID, Kind string }
		body, _ := io.ReadAll(r.Body)
		if heard = append(heard, ""); json.Unmarshal(body, &notice) == nil {
			heard[len(heard)-1] = notice.Kind + " " + notice.ID
		}
		if down {
			down = false
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer hook.Close()
	count := func() int { mu.Lock(); defer mu.Unlock(); return len(heard) }

	p := newProject(t, "", nil)
	_, wait := p.start("run", "Ask", "--check", "test -f made", "--notify", hook.URL+"/secret", "--agent-cmd", "grep -q APPROVED && touch made || yomp gate open 'May I?'")
	until(t, "the second try", func() bool { return count() == 2 })
	p.yomp("gate", "approve", p.yomp("gate", "list").get("gates.0.gate_id"))
	r := wait()
	if count() != 3 || heard[0] != heard[1] || !strings.HasPrefix(heard[0], "gate.opened") || !strings.HasPrefix(heard[2], "goal.done") {
		t.Fatalf("heard %q", heard)
	}
	if shown := r.stdout + r.stderr + p.yomp("config", "show").stdout + p.yomp("history", "--events").stdout; strings.Contains(shown, "secret") {
		t.Fatalf("the URL leaked: %s", shown)
	}
}
