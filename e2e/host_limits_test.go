package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit/scripted"
)

var (
	solve = scripted.Shell("echo 42 > answer")
	// findAndWait is findTheAnswer for a run that sits out its waits.
	findAndWait = slices.Clip(findTheAnswer[:len(findTheAnswer)-1])
)

func (h *hosted) subscribe() {
	if h.host == "codex" {
		scripted.SubscribeCodex(h.t, h.env)
	}
}

// beginning is when a launch, from 1, first asked the model.
func (h *hosted) beginning(launch int) time.Time {
	h.t.Helper()
	h.request(launch, 0)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.began[launch-1]
}

func (h *hosted) answerWith(improvise func(scripted.Request) scripted.Reply) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.improvise = improvise
}

func (h *hosted) expectEnd(r reply, status, requests int) {
	h.t.Helper()
	if r.status != status || h.server.Requests() != requests {
		h.t.Fatalf("exit status %d after %d requests, want %d after %d\n%s\n%s", r.status, h.server.Requests(), status, requests, r.stdout, r.stderr)
	}
}

func (h *hosted) expectWake(r reply, want time.Time) {
	h.t.Helper()
	if wake, err := time.Parse(time.RFC3339, r.get("wake_at")); err != nil || !wake.Equal(want) {
		h.t.Fatalf("want a wait until %s, got %s", want, r.stdout)
	}
}

func TestUsageLimitSleepsUntilItsResetAcrossRestarts(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		resets := make(chan time.Time, 10)
		h.answerWith(func(scripted.Request) scripted.Reply {
			reset := time.Now().Add(8 * time.Second).Truncate(time.Second)
			resets <- reset
			return scripted.UsageLimit(reset)
		})
		cmd, wait := h.start(append([]string{"run"}, findAndWait...)...)
		until(t, "the limit", func() bool { return strings.Contains(h.try("status").stdout, "resting_until") })
		_ = cmd.Process.Kill()
		wait()
		reset, waiting := <-resets, h.yomp("quota", "should-run")
		h.expect(waiting, "should_run=false", "action=wait")
		h.expectWake(waiting, reset)

		h.answerWith(nil)
		r := h.run([]steps{{solve}})
		h.expectEnd(r, 0, 3)
		if early := reset.Sub(h.beginning(1)); early > 0 {
			t.Errorf("the model was asked %s before the reset", early)
		}
		h.expect(r, "goal.status=done", "spent.turns=1")
		h.expect(h.yomp("history"), "turns.len=1", "turns.0.proof=checked")
		h.expect(h.yomp("gate", "list", "--status", "all"), "gates.len=0")
	})
}

func TestOverloadBacksOffAndAsksNobody(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		r := h.run([]steps{{scripted.Fail(http.StatusServiceUnavailable)}, {solve}}, findAndWait...)
		h.expectEnd(r, 0, 3)
		if pause := h.beginning(2).Sub(h.beginning(1)); pause < 5*time.Second {
			t.Errorf("it tried again after %s", pause)
		}
		h.expect(r, "goal.status=done", "spent.turns=1")
		h.expect(h.yomp("gate", "list", "--status", "all"), "gates.len=0")
	})
}

func TestLostLoginAsksTheOwnerOnce(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		r := h.run([]steps{{scripted.Shell("echo 41 > answer"), scripted.Fail(http.StatusUnauthorized)}}, findTheAnswer...)
		asked := h.server.Requests()
		h.expect(r, "action=ask", "gates.len=1")
		h.expectText("the question", r.get("gates.0.question"), h.host+" is not logged in")
		h.expectEnd(h.run(nil, "--no-wait"), 3, asked)

		h.yomp("gate", "approve", r.get("gates.0.gate_id"))
		h.expect(h.run([]steps{{scripted.Shell("echo $(($(cat answer) + 1)) > answer")}}, "--no-wait"), "goal.status=done")
		h.expect(h.yomp("gate", "list", "--status", "all"), "gates.len=1")
	})
}

func TestFullContextStartsAFreshThread(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		var last scripted.Request
		// A host may try to compact the thread first, and that request is too long as well.
		h.answerWith(func(request scripted.Request) scripted.Reply {
			again := strings.Contains(request.Prompt, "the answer is 41")
			switch last = request; {
			case request.Resumed || request.Step > 0 && !again:
				return scripted.ContextFull()
			case request.Step > 0:
				return scripted.Say("Done.")
			}
			return scripted.Shell("echo $(($(cat answer) + 1)) > answer")
		})
		h.expect(h.run(nil, findTheAnswer...), "goal.status=done", "spent.turns=2", "gates.len=0")
		h.answerWith(nil)
		if last.Resumed {
			t.Error("the full thread was resumed")
		}
		h.expectText("the fresh thread's brief", last.Prompt, "Find the answer", "the answer is 41")
	})
}

func TestReserveRestsAHostWhoseWindowIsNearlyUsed(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		h.subscribe()
		reset := time.Now().Add(time.Hour).Truncate(time.Second)
		r := h.run([]steps{{
			scripted.Shell("echo 41 > answer").WithWindow(79, reset), scripted.Shell("true").WithWindow(81, reset), scripted.Hang(),
		}}, append(findTheAnswer, "--reserve", "20")...)
		h.request(1, 1)
		h.expect(r, "goal.status=active", "action=wait", "gates.len=0")
		h.expectWake(r, reset)
		h.expectText("the reason", r.get("reason"), "reserved for you")
		h.expectShell("git show $(git for-each-ref --format='%(refname)' refs/yomp):answer", "41")
		asked := h.server.Requests()
		h.expectEnd(h.run(nil, "--no-wait"), 3, asked)
	})
}

func TestAPIKeyOverASubscriptionIsNamedAndHasNoReserve(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.subscribe()
		key := map[string]string{"codex": "CODEX_API_KEY", "claude": "ANTHROPIC_API_KEY"}[h.host]
		h.env = append(h.env, key+"=dummy")
		r := h.run(nil, append(findTheAnswer, "--reserve", "20")...)
		h.expectEnd(r, 2, 0)
		h.expectText("the error", r.get("error.message"), "no subscription window")
		h.expect(h.yomp("goal", "list"), "goals.len=0")

		r = h.run([]steps{{solve}}, findTheAnswer...)
		h.expect(r, "goal.status=done")
		plan, _, launched := strings.Cut(r.stderr, "Turn 1")
		if !launched {
			t.Errorf("no launch is shown in:\n%s", r.stderr)
		}
		h.expectText("what precedes the launch", plan, "paid by the token, because "+key+" is set")
	})
}

func TestDollarLimitStopsClaudeMidTurn(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "claude", wrongAnswer)
	// An answer costs about $0.003, so the second one passes the limit.
	r := h.run([]steps{{scripted.Shell("echo 41 > answer"), scripted.Shell("true"), solve}}, append(findTheAnswer, "--max-usd", "0.004")...)
	h.expectEnd(r, 3, 2)
	if usd, _ := strconv.ParseFloat(r.get("spent.usd"), 64); usd < 0.004 || usd > 0.008 {
		t.Errorf("it spent $%s", r.get("spent.usd"))
	}
	h.expectText("the reason", r.get("reason"), "--max-usd")
	h.expectEnd(h.run(nil, "--no-wait"), 3, 2)
}

func TestDollarLimitIsRefusedForCodex(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "codex", wrongAnswer)
	r := h.run(nil, append(findTheAnswer, "--max-usd", "5")...)
	h.expectEnd(r, 2, 0)
	h.expectText("the error", r.get("error.message"), "reports no dollars")
	h.expect(h.yomp("goal", "list"), "goals.len=0")
}

func TestTwoHostsWorkAtOnce(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "codex,claude", wrongAnswer)
	h.yomp("goal", "create", "Write both sides", "--goal-id", "sides")
	for _, side := range []string{"left", "right"} {
		h.yomp("todo", "add", "Write "+side, "--check", "test -f "+side)
	}
	// Neither agent ends until the other has written.
	h.answerWith(func(request scripted.Request) scripted.Reply {
		own, other := "left", "right"
		if strings.Contains(request.Prompt, "test -f right") {
			own, other = other, own
		}
		if request.Step > 0 {
			return scripted.Say("Done.")
		}
		return scripted.Shell("touch " + own + " $MEET/" + own + "; until [ -f $MEET/" + other + " ]; do sleep 0.1; done")
	})
	meet := t.TempDir()
	h.env = append(h.env, "MEET="+meet)
	r := h.run(nil, "--workers", "2", "--host", "codex,claude", "--allow-write", meet, "--no-wait")
	h.expectEnd(r, 0, 4)
	h.expect(r, "goal.status=done", "spent.turns=2")
	history := h.yomp("history")
	h.expect(history, "turns.len=2", "turns.0.host=codex", "turns.0.proof=checked", "turns.0.usage.usd=null", "turns.1.host=claude", "turns.1.proof=checked",
		"turns.1.usage.usd="+r.get("spent.usd"))
	h.expectShell("git diff --name-only main yomp/sides && git rev-list --count main..yomp/sides", "left\nright\n2")
}

func TestHostReplansAStallOnAFreshThread(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		decision := map[string]string{"decision": "switch", "reason": "Thinking changes no file.", "evidence": "The answer is still 40.", "next_probe": "Run the check."}
		unchanged := scripted.Tool("done", decision)
		decision["approach"] = "Multiply six by seven."
		r := h.run([]steps{{}, {}, {unchanged, scripted.Tool("done", decision)}, {solve}}, findTheAnswer...)
		h.expect(r, "goal.status=done", "spent.turns=4", "goal.direction.version=1", "goal.direction.approach="+decision["approach"])
		h.expect(h.yomp("history"), "turns.2.kind=replan", "turns.2.host="+h.host, "turns.2.report.decision=switch",
			"turns.2.report.reason="+decision["reason"], "turns.2.report.evidence="+decision["evidence"], "turns.2.report.next_probe="+decision["next_probe"])
		for i, resumed := range []bool{false, true, false, false} {
			if h.request(i+1, 0).Resumed != resumed {
				t.Errorf("launch %d: resumed is %v", i+1, !resumed)
			}
		}
		h.expectText("the replan's brief", h.request(3, 0).Prompt, "Find the answer", "no progress", "the answer is 40")
		h.expectText("the answer to a decision that changes nothing", h.request(3, 1).Output, "only a real change")
		h.expectText("the next brief", h.request(4, 0).Prompt, decision["approach"])
	})
}
