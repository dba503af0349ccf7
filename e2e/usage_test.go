package e2e

import (
	"fmt"
	"testing"

	"yomp/internal/testkit/scripted"
)

// expectServed holds the hosts' own logs to what the model served.
func (h *hosted) expectServed(r reply) {
	h.t.Helper()
	served := h.server.Served()
	h.expect(r, fmt.Sprint("total.requests=", h.server.Requests()), fmt.Sprint("total.input_tokens=", served.Input), fmt.Sprint("total.cache_read_tokens=", served.CacheRead),
		fmt.Sprint("total.cache_write_tokens=", served.CacheWrite), fmt.Sprint("total.output_tokens=", served.Output), "damaged=0", "unitemized.requests=0")
}

func TestUsageTracesManagedTurnsAndTheirSubagents(t *testing.T) {
	withEachHost(t, map[string]string{"README": "A sample.\n"}, func(_ *testing.T, h *hosted) {
		spawn := scripted.Builtin("Task", map[string]string{"description": "help", "prompt": "Help.", "subagent_type": "general-purpose"})
		if h.host == "codex" {
			spawn = scripted.Builtin("collaboration.spawn_agent", map[string]string{"task_name": "help", "message": "Help."})
		}
		rest := scripted.Say("Done.")
		script := steps{scripted.Shell("ls | wc; touch half"), scripted.Tool("done", map[string]string{"outcome": "progress"}), rest, spawn, scripted.Shell("sleep 1; touch whole")}
		h.improvise = func(request scripted.Request) (next scripted.Reply) {
			if len(script) == 0 || request.Prompt == "Help." || request.Mentions("NEW_TASK\\nTask name: /root/help") {
				return rest
			}
			next, script = script[0], script[1:]
			return next
		}
		h.run(nil, "Make it whole", "--check", "test -f whole", "--host", h.host)

		usage, history := h.yomp("usage"), h.yomp("history")
		h.expectServed(usage)
		h.expect(usage, "files=2", "threads.len=1", "goals.len=1", "turns.len=2", "unlinked.total.requests=0", "control.recognised_calls=1", "control.unresolved_calls=0")
		for i := range 2 { // the later is the costlier
			h.expect(usage, fmt.Sprintf("turns.%d.turn_id=%s", 1-i, history.get(fmt.Sprintf("turns.%d.turn_id", i))),
				fmt.Sprintf("turns.%d.total.input_tokens=%s", 1-i, history.get(fmt.Sprintf("turns.%d.usage.tokens.input_tokens", i))))
		}
	})
}

func TestUsageTracesAttachedTurnsThroughACompaction(t *testing.T) {
	withEachHost(t, map[string]string{"README": "A sample.\n"}, func(_ *testing.T, h *hosted) {
		invoke := "/yomp"
		if h.yomp("setup", "--host", h.host); h.host == "codex" {
			invoke = "$yomp"
			h.trustHooks()
		}
		done, rest := scripted.Tool("done", nil), scripted.Say("That is all.")
		script := steps{
			scripted.Tool("todo_add", map[string]string{"title": "Port the reader"}), done, rest,
			scripted.Tool("status", nil).WithBulk(150_000), scripted.Say("<summary>Nothing to remember.</summary>"), done, rest,
			rest,
		}
		h.improvise = func(scripted.Request) (next scripted.Reply) {
			if len(script) == 0 {
				return rest
			}
			next, script = script[0], script[1:]
			return next
		}
		h.prompt(invoke + " Move to streaming")
		h.promptAgain("What is the time?")

		usage := h.yomp("usage")
		h.expectServed(usage)
		h.expect(usage, "turns.len=2", "turns.0.title=Port the reader", "turns.0.total.requests=4", "turns.1.total.requests=3", "unlinked.total.requests=1", "control.recognised_calls=4")
	})
}

func TestUsageOverHTTPIsTheOwners(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"README": "A sample."})
	p.write("log", `{"type":"assistant","sessionId":"s","message":{"id":"m","usage":{"input_tokens":9,"output_tokens":1}}}`)
	post := p.serve()
	p.expect(post("usage", `{"path":["log"]}`), "total.input_tokens=9")
	p.expect(post("usage", `{"path":["log"],"agent_id":"ada"}`), "error.code=owner_only")
}
