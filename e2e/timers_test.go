package e2e

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// recipe is the block of a language in docs/timers.md, so that what is tested is what people copy.
func recipe(t testing.TB, language string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", "timers.md"))
	block := regexp.MustCompile("(?s)```" + language + "\r?\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("docs/timers.md has no %s block: %v", language, err)
	}
	return strings.TrimSpace(string(block[1]))
}

var (
	namedTool = regexp.MustCompile(`tool (\w+) with agent_id (\w+)`)
	givenTurn = regexp.MustCompile(`"turn_id":"(\w+)"`)
)

// obey is a model that does as the timers' prompt says.
func obey(request scripted.Request) scripted.Reply {
	asked, turn := namedTool.FindStringSubmatch(request.Prompt), givenTurn.FindStringSubmatch(request.Output)
	switch {
	case request.Step == 0 && asked != nil:
		return scripted.Tool(asked[1], map[string]string{"agent_id": asked[2]})
	case request.Step == 1 && turn != nil:
		return scripted.Tool("done", map[string]string{"turn_id": turn[1]})
	}
	return scripted.Say("That is all.")
}

// newTimed is a project that is set up for a host, and whose one Todo waits at a Gate.
func newTimed(t *testing.T, host string) (h *hosted, approve func()) {
	t.Parallel()
	h = newHosted(t, host, wrongAnswer)
	h.yomp("setup", "--host", host)
	h.yomp("goal", "create", "Find the answer")
	todo := h.yomp("todo", "add", "Confirm it", "--check", "sh check.sh").get("todo.todo_id")
	gate := h.yomp("gate", "open", "Is it 42?", "--blocks", todo).get("gate.gate_id")
	return h, func() { h.yomp("gate", "approve", gate) }
}

func TestHeartbeatEndsAtOnceOnAWaitAndKeepsItsTurn(t *testing.T) {
	h, approve := newTimed(t, "codex")
	h.trustHooks()
	var last scripted.Request
	h.answerWith(func(request scripted.Request) scripted.Reply { last = request; return obey(request) })
	tick := func(send func(string), requests int, heard string) {
		t.Helper()
		before := h.server.Requests()
		send(recipe(t, "prompt"))
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.expectText("the last answer", last.Output, heard); h.server.Requests()-before != requests || last.Resumed != (before > 0) {
			t.Fatalf("%d requests, want %d; the last was %+v", h.server.Requests()-before, requests, last)
		}
	}
	tick(h.prompt, 2, `"action":"ask"`)
	h.expect(h.yomp("history"), "turns.len=0")

	approve()
	tick(h.promptAgain, 3, "the answer is 40")
	h.write("answer", "42\n")
	tick(h.promptAgain, 3, `"proof":"checked"`)
	h.expect(h.yomp("history"), "turns.len=1", "turns.0.agent_id=timer")
	h.expect(h.yomp("status"), "goal.status=done", "spent.tokens=null")
}

func TestClaudesLoopAsksNext(t *testing.T) {
	h, approve := newTimed(t, "claude")
	prompt := recipe(t, "prompt")
	heard := make(chan string, 100)
	// The command only tells the model to set a timer, and then to follow the prompt.
	h.answerWith(func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Prompt, "CronCreate") && strings.Contains(request.Prompt, prompt) {
			if request.Step--; request.Step < 0 {
				return scripted.Builtin("CronCreate", map[string]any{"cron": "* * * * *", "prompt": prompt, "recurring": true})
			}
		}
		heard <- request.Output
		return obey(request)
	})
	cmd := h.command("sh", "-c", "exec "+recipe(t, "claude")+" --print --verbose --input-format stream-json --output-format stream-json")
	typed, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	_, _ = io.WriteString(typed, `{"type":"user","message":{"role":"user","content":`+strconv.Quote(strings.Replace(recipe(t, "loop"), "PROMPT", prompt, 1))+"}}\n")
	expect := func(text string) {
		t.Helper()
		select {
		case output := <-heard:
			h.expectText("what the model heard", output, text)
		case <-time.After(3 * time.Minute):
			t.Fatalf("the model never heard %q", text)
		}
	}
	expect("Scheduled recurring job")
	expect(`"action":"ask"`)
	if *full { // its timer takes up to a minute
		approve()
		expect("")
		expect(`"action":"work"`)
		expect("the answer is 40")
		h.expect(h.yomp("history"), "turns.len=1", "turns.0.agent_id=timer")
	}
}
