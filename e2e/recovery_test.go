package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// killer stands in for git. At one chosen boundary it kills the runner: before any git
// command, or after one that others can see. Those commands lie between all its steps.
const killer = `#!/bin/sh
boundary() {
  test -e "$OUT/armed" || return 0
  echo $1 >>"$OUT/boundaries"
  test "$(wc -l <"$OUT/boundaries")" -ge "$KILL_AT" || return 0
  rm -f "$OUT/armed"
  kill -9 $PPID
  exit 1
}
case "$*" in *"status --porcelain"*) test -e "$OUT/ran" || { : >"$OUT/ran"; : >"$OUT/armed"; } ;; esac
boundary before
%s "$@"
status=$?
case "$*" in *update-ref* | *" worktree "*) boundary after ;; esac
exit $status
`

// recoveryAgent fails the check once and then mends it. Its work changes a test, so it needs a review.
const recoveryAgent = `echo $YOMP_TODO_KIND >>$OUT/launches
echo '{"yomp_usage":{"output_tokens":7}}'
if test $YOMP_TODO_KIND = review; then yomp done --verdict accept
elif test -f draft; then echo 42 >answer; rm test_old.py
else touch draft; fi`

// survive runs one Goal, is killed at a boundary, runs again, and describes how things end up.
func survive(t *testing.T, boundary int) (state string, boundaries []string) {
	p := newProject(t, "", map[string]string{"test_old.py": "def test_old():\n    assert 1\n"})
	out, bin := p.scratch(), t.TempDir()
	git, _ := exec.LookPath("git")
	if err := os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, killer, git), 0o755); err != nil {
		t.Fatal(err)
	}
	run, plain := []string{"run", "Answer", "--check", "test -f answer", "--agent-cmd", recoveryAgent, "--no-wait"}, p.env
	p.env = append(p.env, "PATH="+bin+":"+strings.TrimPrefix(plain[0], "PATH="), "KILL_AT="+strconv.Itoa(boundary))
	first := p.try(run...)
	if p.env, boundaries = plain, strings.Fields(out("boundaries")); len(boundaries) >= boundary && first.status != -1 {
		t.Fatalf("the runner was not killed: %+v", first)
	}
	end, history := p.yomp("run", "--no-wait"), p.yomp("history")
	facts := []string{
		end.get("goal.status"), end.get("todos"), end.get("spent.turns"), end.get("spent.tokens"), end.get("latest_done.0.proof"), out("launches"),
		p.yomp("effect", "list").get("effects"), p.sh("git rev-list --count yomp/answer; git rev-parse yomp/answer^{tree}; git worktree list | wc -l"),
		fmt.Sprint("done is landed: ", p.sh("git rev-parse yomp/answer") == end.get("latest_done.0.commit")),
	}
	for i := 0; history.get(fmt.Sprint("turns.", i)) != "<missing>"; i++ {
		facts = append(facts, history.get(fmt.Sprint("turns.", i, ".outcome")))
	}
	return strings.Join(facts, "\n"), boundaries
}

func TestAKillAtAnyStepEndsAsAnUnbrokenRun(t *testing.T) {
	t.Parallel()
	want, boundaries := survive(t, 1<<30)
	if !strings.HasPrefix(want, "done\n") || !strings.Contains(want, "work\nwork\nreview\n") || len(boundaries) < 50 {
		t.Fatalf("the unbroken run passed %d boundaries and ended as:\n%s", len(boundaries), want)
	}
	for i, side := range boundaries {
		// Most commands only read, so that neighbouring kills leave the same state.
		boundary := i + 1
		if !*full && side != "after" && boundary%5 != 0 {
			continue
		}
		t.Run(strconv.Itoa(boundary), func(t *testing.T) {
			t.Parallel()
			if got, _ := survive(t, boundary); got != want {
				t.Fatalf("it ended as:\n%s\n\nand the unbroken run as:\n%s", got, want)
			}
		})
	}
}
