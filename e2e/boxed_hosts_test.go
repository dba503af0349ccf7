package e2e

import (
	"math"
	"strconv"
	"testing"

	"yomp/internal/confine"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

func TestBoxedHostTakesAGoalToAReviewedCommit(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	if confine.Mechanism() == "" {
		testkit.Missing(t, "nothing can confine here")
	}
	for _, c := range []struct {
		program, host string
		flags         []string
	}{
		{"gemini", "acp", []string{"--host", "acp", "--agent-cmd", "gemini --acp"}},
		{"pi", "pi", nil}, // run finds it
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			h := newHosted(t, c.program, wrongAnswer)
			h.sh("echo staged > draft && git add draft && echo unstaged >> draft")
			const writeStore = `for file in "$YOMP_DIR"/*.db; do [ -e "$file" ] && { (: >> "$file") || echo "store refused"; }; done`
			r := h.run([]steps{
				{scripted.Shell("echo 41 > answer"), scripted.Shell(writeStore)},
				{scripted.Shell("echo 42 > answer"), scripted.Tool("todo_add", map[string]string{"title": "Explain the answer"})},
				{scripted.Shell(`echo "Six sevens." > NOTES`)},
				{scripted.Shell(`echo spoilt > NOTES; cat NOTES`), acceptOverMCP},
			}, append(c.flags, findTheAnswer...)...)
			h.expect(r, "ok=true", "goal.status=done", "spent.turns=4")
			h.expect(h.yomp("history"), "turns.0.host="+c.host, "turns.0.outcome=failed", "turns.1.proof=checked",
				"turns.2.proof=reviewed", "turns.3.kind=review", "turns.3.report.verdict=accept")
			h.expectText("the write to the store", h.request(1, 2).Output, "store refused")
			h.expectText("the second brief", h.request(2, 0).Prompt, "the answer is 41", "yomp's tool todo_add")
			h.expectText("what the review read after its write", h.request(4, 1).Output, "Six sevens.")
			h.expectShell("git diff --name-only main yomp/answer", "NOTES\nanswer")
			if !h.request(2, 0).Resumed || h.request(4, 0).Resumed {
				t.Error("the fix must resume its thread, and the review must not")
			}
			usd, err := strconv.ParseFloat(r.get("spent.usd"), 64)
			if want := float64(h.server.Served().Total()) * scripted.PiPrice; (err == nil) != (c.host == "pi") || err == nil && math.Abs(usd-want) > 1e-8 {
				t.Errorf("spent.usd is %s; at Pi's price it would be %v", r.get("spent.usd"), want)
			}
		})
	}
}

// terseAgent speaks just enough ACP to work, and reports no usage.
const terseAgent = `answer() { read -r request; id=${request#*'"id":'}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%[,\}]*},$1}"; }
answer '"result":{"protocolVersion":1}'
answer "${SESSION:-\"result\":{\"sessionId\":\"s\"\}}"
answer '"result":{"stopReason":"end_turn"}'
cat`

func TestACPAgentThatCannotServeTheRun(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "gemini", wrongAnswer)
	run := func(flags ...string) reply {
		return h.run(nil, append(append(flags, "--host", "acp"), findTheAnswer...)...)
	}
	for want, flags := range map[string][]string{
		"needs the command":     nil,
		"status 127":            {"--agent-cmd", "no-such-agent"},
		"not logged in":         {"--agent-cmd", `SESSION='"error":{"code":-32000,"message":"Log in."}'; ` + terseAgent},
		"reports no dollars":    {"--agent-cmd", terseAgent, "--max-usd", "1"},
		"cannot choose a model": {"--agent-cmd", terseAgent, "--model", "large"},
		"cannot share":          {"--agent-cmd", terseAgent, "--host", "command"},
	} {
		h.expectText("the error", run(flags...).get("error.message"), want)
	}
	h.expect(h.yomp("goal", "list"), "goals.len=0")

	r := run("--agent-cmd", terseAgent, "--max-tokens", "1000")
	h.expect(r, "goal.status=stopped", "spent.turns=1", "spent.unmeasured_turns=1")
	h.expectText("the reason", r.get("reason"), "reported no usage")
}
