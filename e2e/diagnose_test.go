package e2e

import (
	"testing"
	"time"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// setUpHooks gives the word that starts yomp in the host.
func (h *hosted) setUpHooks() string {
	if h.yomp("setup", "--host", h.host); h.host != "codex" {
		return "/yomp"
	}
	h.trustHooks()
	return "$yomp"
}

// watchFromTheModel plays three different calls and then three equal ones, and diagnoses the run
// while the host waits for the model. The model's last answer is a failure.
func (h *hosted) watchFromTheModel(shell func(string) scripted.Reply) (check func()) {
	script := steps{shell("echo walrus 1"), shell("echo walrus 2"), shell("echo walrus 3"), shell("echo walrus 3"), shell("echo walrus 3")}
	seen, step := map[string]reply{}, 0
	// A host may ask the model again before yomp has read what it printed.
	once := func(calls string, args ...string) (r reply) {
		for deadline := time.Now().Add(20 * time.Second); r.get("turns.0.tool_calls") != calls && time.Now().Before(deadline); {
			r = h.try(append([]string{"diagnose"}, args...)...)
		}
		return r
	}
	h.improvise = func(scripted.Request) scripted.Reply {
		switch step++; step {
		case 5:
			seen["healthy"] = once("4")
			seen["stalled"] = once("4", "--stall-after", "1ms")
			seen["unavailable"] = once("4", "--expected-binding", `{"thread_id":"another"}`)
		case 6:
			seen["repeating"] = once("5")
		}
		if step > len(script) {
			return scripted.Fail(400)
		}
		return script[step-1]
	}
	return func() {
		h.t.Helper()
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, state := range []string{"healthy", "stalled", "unavailable", "repeating"} {
			h.expect(seen[state], "state="+state, "turns.0.receipt.intact=true", "turns.0.binding.host="+h.host)
		}
		then, thread := seen["healthy"].get("as_of"), seen["healthy"].get("turns.0.binding.thread_id")
		h.expect(h.yomp("diagnose", "--as-of", then, "--expected-binding", `{"thread_id":"`+thread+`"}`), "state=healthy")
		if h.host != "acp" && h.threadFiles(thread) == "" {
			h.t.Errorf("%s is no thread of the host's", thread)
		}
		h.expectShell("grep -rc walrus .git/yomp/pulse/*/*.jsonl; true", "0")
	}
}

func TestDiagnoseFollowsAManagedHost(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		check := h.watchFromTheModel(scripted.Shell)
		h.try(append([]string{"run", "--max-turns", "1"}, findTheAnswer...)...)
		check()
		h.expect(h.yomp("diagnose"), "state=error")
	})
}

func TestDiagnoseFollowsAThreadByItsHooks(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		invoke, check := h.setUpHooks(), h.watchFromTheModel(scripted.Shell)
		line, ending := "claude --print --allowedTools=Bash", "state=error"
		if h.host == "codex" { // it has no hook for a failure
			line, ending = "codex exec --sandbox workspace-write -c features.mcp_connection_sharing=false -", "state=repeating"
		}
		h.sh(`echo '` + invoke + ` Look around' | ` + line + `; true`)
		check()
		h.expect(h.yomp("diagnose"), ending)
	})
}

func TestDiagnoseFollowsAnACPAgent(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newHosted(t, "gemini", wrongAnswer)
	h.host = "acp"
	check := h.watchFromTheModel(scripted.Shell)
	h.try(append([]string{"run", "--max-turns", "1", "--host", "acp", "--agent-cmd", "gemini --acp"}, findTheAnswer...)...)
	check()
	h.expect(h.yomp("diagnose"), "state=error")
}

func TestDiagnoseFollowsPi(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, line := range map[string]string{"managed": "yomp run 'Look around' --max-turns 1 --no-wait", "plugin": "yomp setup --host pi && pi --print '/yomp Look around'"} {
		t.Run(name, func(t *testing.T) {
			h := newHosted(t, "pi", wrongAnswer)
			check := h.watchFromTheModel(func(command string) scripted.Reply {
				return scripted.Builtin("bash", map[string]string{"command": command})
			})
			h.sh(line + "; true")
			check()
			h.expect(h.yomp("diagnose"), "state=error")
		})
	}
}
