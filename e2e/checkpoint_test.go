package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// threadFiles describes the files that hold a thread of any host.
func (h *hosted) threadFiles(thread string) string {
	return h.sh(`find ~/.codex ~/.claude ~/.pi -name '*` + thread + `.jsonl' -exec cksum {} + 2>/dev/null; true`)
}

// elsewhere is another machine: a clone that has only the first commit, a new home and another model server.
func (h *hosted) elsewhere(t *testing.T) *hosted {
	other := newHosted(t, h.host, wrongAnswer)
	other.sh(`rm -rf .git ./* && git clone -q --no-local --single-branch --branch main "` + h.dir + `" .`)
	return other
}

func forkAndContinue(t *testing.T, h *hosted, shell func(string) scripted.Reply, otherModel string) {
	leaked := "ghp_" + strings.Repeat("a1B2", 9)
	h.follow(shell("echo 41 > answer; echo "+leaked), scripted.Say("The walrus says that it is nearly right."))
	h.expect(h.try(append([]string{"run"}, append(findTheAnswer, "--max-turns", "1")...)...), "goal.status=active", "spent.turns=1")

	root := filepath.Join(t.TempDir(), "point")
	captured := h.yomp("checkpoint", "capture", root)
	h.expect(captured, "threads.len=1", "threads.0.host="+h.host)
	digest, thread := captured.get("sha256"), captured.get("threads.0.thread_id")
	original := h.threadFiles(thread)
	if original == "" {
		t.Fatal("the original thread has no file")
	}
	h.expectShell(`grep -rl `+leaked+` "`+root+`"; true`, "")

	goOn := func(on *hosted, args ...string) scripted.Request {
		served, asked := on.server.Served().Total(), on.server.Requests()
		forked := on.yomp(append([]string{"checkpoint", "fork", "--root", root, "--expected-sha256", digest}, args...)...)
		on.expect(forked, "goal.goal_id=answer-fork", "goal.limits.max_turns=null", "threads.len=1")
		if on.server.Requests() != asked || forked.get("threads.0.thread_id") == thread {
			t.Fatalf("the fork launched something, or has the original's thread: %s", forked.stdout)
		}
		requests := on.follow(shell("echo $(($(cat answer) + 1)) > answer"))
		r := on.yomp("run", "--goal-id", "answer-fork", "--no-wait")
		on.expect(r, "goal.status=done", "spent.turns=1", spentTokens(on.server.Served().Total()-served))
		on.expectShell("git show yomp/answer-fork:answer", "42") // so the kept work came along
		first := on.expectRequests(requests, 2)[0]
		if !first.Resumed || !first.Mentions("The walrus says") || first.Mentions(leaked) {
			t.Errorf("the model lacks the earlier conversation, or has its secret: %+v", first)
		}
		return first
	}
	if first := goOn(h, "--model", otherModel); !first.Mentions(`"model":"` + otherModel + `"`) {
		t.Errorf("the fork did not ask %s", otherModel)
	}
	if now := h.threadFiles(thread); now != original {
		t.Errorf("the original thread was %s, and is %s", original, now)
	}
	h.expect(h.yomp("status", "--goal-id", "answer"), "goal.status=active", "spent.turns=1", "todos.open=1")
	goOn(h.elsewhere(t))

	path := filepath.Join(root, "threads", h.host, thread+".jsonl")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	h.expect(h.yomp("checkpoint", "verify", "--root", root, "--expected-sha256", digest), "pinned=true")
	text[len(text)/2] ^= 1
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, verb := range []string{"verify", "fork"} {
		r := h.try("checkpoint", verb, "--root", root, "--expected-sha256", digest)
		h.expect(r, "error.code=check_failed")
		h.expectText("the error", r.get("error.message"), thread+`.jsonl" is changed`)
	}
}

func TestCheckpointForksAndContinuesOnACopyOfTheThread(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		forkAndContinue(t, h, scripted.Shell, map[string]string{"codex": "gpt-6-sol", "claude": "claude-opus-5-6"}[h.host])
	})
}

func TestCheckpointForksInPi(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newHosted(t, "pi", wrongAnswer)
	models := filepath.Join(proc.Getenv(h.env, "HOME"), ".pi", "agent", "models.json")
	h.sh(`sed 's/"models":\[/&{"id":"second"},/' ` + models + ` > ~/new && mv ~/new ` + models)
	forkAndContinue(t, h, func(command string) scripted.Reply {
		return scripted.Builtin("bash", map[string]string{"command": command})
	}, "second")
}

func TestCheckpointOfAnAttachedThreadContinuesUnderARunner(t *testing.T) {
	testkit.Slow(t)
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		invoke := h.setUpHooks()
		h.follow(scripted.Tool("done", nil), scripted.Say("The walrus says that it is nearly right."))
		h.prompt(invoke + " Look around")
		h.write("answer", "41\n")

		root := filepath.Join(t.TempDir(), "point")
		thread := h.yomp("checkpoint", "capture", root).get("threads.0.thread_id")
		original := h.threadFiles(thread)
		h.expect(h.yomp("checkpoint", "fork", "--root", root, "--goal-id", "on", "--todo", "Find the answer", "--reviews", "off"), "todos.open=1", "todos.done=1")
		requests := h.follow(scripted.Shell("echo $(($(cat answer) + 1)) > answer"))
		h.expect(h.yomp("run", "--goal-id", "on", "--no-wait"), "goal.status=done")
		h.expectShell("git show yomp/on:answer; cat answer", "42\n41")
		if !h.expectRequests(requests, 2)[0].Mentions("The walrus says") || original == "" || h.threadFiles(thread) != original {
			t.Error("the fork did not resume a copy of the thread")
		}
	})
}
