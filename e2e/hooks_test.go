package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit/scripted"
)

// prompt starts a thread of the real host, as a person would, and waits until it rests.
func (h *hosted) prompt(text string) { h.send(text, "", "") }

// promptAgain does the same in the latest thread.
func (h *hosted) promptAgain(text string) { h.send(text, "--continue", "resume --last") }

func (h *hosted) send(text, claudeArgs, codexArgs string) {
	line := "exec claude --print --autocompact 100000 " + claudeArgs
	if h.host == "codex" {
		line = "exec codex exec --sandbox workspace-write -c model_auto_compact_token_limit=50000 -c features.mcp_connection_sharing=false " + codexArgs + " -"
	}
	cmd := h.command("sh", "-c", line)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(text), time.Second
	defer time.AfterFunc(60*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	if output, err := cmd.CombinedOutput(); err != nil {
		h.t.Fatalf("%s: %v\n%s", line, err, output)
	}
}

// trustHooks saves what Codex would on the person's yes, with Codex's own digests.
func (h *hosted) trustHooks() {
	cmd := h.command("sh", "-c", "exec codex app-server")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	defer func() { _ = stdin.Close(); _ = cmd.Wait() }()
	fmt.Fprintf(stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"0"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}
`, h.dir)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		var reply struct {
			ID     int
			Result struct {
				Data []struct {
					Hooks []struct{ Key, CurrentHash string }
				}
			}
		}
		if json.Unmarshal(lines.Bytes(), &reply) == nil && reply.ID == 2 {
			for _, hook := range reply.Result.Data[0].Hooks {
				h.sh(fmt.Sprintf(`printf '\n[hooks.state."%s"]\ntrusted_hash = "%s"\n' >> ~/.codex/config.toml`, hook.Key, hook.CurrentHash))
			}
			return
		}
	}
}

func TestOnePromptWorksThroughAGoalByHooks(t *testing.T) {
	alwaysWithEachHost(t, map[string]string{"README": "A sample.\n"}, func(t *testing.T, h *hosted) {
		invoke := "/yomp"
		if notes := h.yomp("setup", "--host", h.host).get("notes"); h.host == "codex" {
			invoke = "$yomp"
			h.expectText("the notes", notes, "silently skip", "/hooks")
			h.trustHooks()
			if notes = h.yomp("setup", "--host", h.host).get("notes"); strings.Contains(notes, "silently skip") {
				t.Errorf("the hooks are trusted, yet setup says: %s", notes)
			}
		}

		add := func(title, priority string) scripted.Reply {
			return scripted.Tool("todo_add", map[string]string{"title": title, "priority": priority})
		}
		done, rest := scripted.Tool("done", nil), scripted.Say("That is all.")
		script := steps{
			add("Port the reader", "P1"), add("Port the writer", "P2"), add("Drop the old table", "P3"), done, rest,
			scripted.Tool("status", nil).WithBulk(150_000), scripted.Say("<summary>Nothing to remember.</summary>"), done, rest,
			done, rest,
			scripted.Tool("gate_open", map[string]string{"question": "May I drop it?"}), scripted.Tool("done", map[string]string{"outcome": "blocked"}), rest,
		}
		var requests []scripted.Request
		h.improvise = func(request scripted.Request) scripted.Reply {
			if requests = append(requests, request); len(requests) > len(script) {
				return rest
			}
			return script[len(requests)-1]
		}
		h.prompt(invoke + " Move to streaming")
		if len(requests) != len(script) {
			t.Fatalf("%d requests, want %d: %+v", len(requests), len(script), requests)
		}
		status, history := h.yomp("status"), h.yomp("history")
		h.expect(status, "goal.objective=Move to streaming", "todos.done=3", "todos.waiting=1", "gates.0.question=May I drop it?",
			"spent.tokens="+strconv.FormatInt(h.server.Served().Total(), 10))
		h.expect(history, "turns.len=4", "turns.1.title=Port the reader", "turns.1.outcome=complete", "turns.3.agent_id="+history.get("turns.0.agent_id"))
		if agent := history.get("turns.0.agent_id"); !regexp.MustCompile(`^` + h.host + `-[0-9a-f]{8}$`).MatchString(agent) {
			t.Errorf("the Agent is %s", agent)
		}
		if first := requests[0]; !first.Mentions("yomp Turn "+history.get("turns.0.turn_id")) || !first.Mentions("Never answer a Gate yourself") {
			t.Error("the first request lacks the brief or the skill")
		}
		if after := requests[7]; after.Mentions("That is all.") || !after.Mentions("Nothing to remember.") || !after.Mentions("You hold yomp Turn "+history.get("turns.1.turn_id")) {
			t.Errorf("no compaction, or the Turn was not put back after it: %+v", after)
		}

		// With work ready, another thread still hears nothing of it.
		h.yomp("gate", "approve", status.get("gates.0.gate_id"))
		before := h.yomp("history", "--events").stdout + h.yomp("status").stdout
		h.prompt("What time is it?")
		if len(requests) != len(script)+1 || requests[len(script)].Mentions("Move to streaming") {
			t.Errorf("the second thread was drawn in: %+v", requests[len(script):])
		}
		if after := h.yomp("history", "--events").stdout + h.yomp("status").stdout; after != before {
			t.Errorf("the second thread changed\n%s\ninto\n%s", before, after)
		}

		// Hooks and a server whose program is gone do not hold the host up.
		h.sh(`for f in ~/.claude.json ~/.claude/settings.json ~/.codex/hooks.json ~/.codex/config.toml; do
			[ ! -f $f ] || { sed "s|$(command -v yomp)|/gone/yomp|" $f > new && mv new $f; }; done; rm -r .git/yomp`)
		if h.host == "codex" {
			h.sh(`sed '/^\[hooks.state/,$d' ~/.codex/config.toml > new && mv new ~/.codex/config.toml`)
			h.trustHooks()
		}
		if h.prompt("And now?"); len(requests) != len(script)+2 {
			t.Errorf("without yomp the host made %d requests", len(requests)-len(script)-1)
		}
	})
}

func TestSetupLeavesAManagedRunAlone(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		if h.yomp("setup", "--host", h.host); h.host == "codex" {
			h.trustHooks()
		}
		r := h.run([]steps{{scripted.Shell("echo 42 > answer"), scripted.Tool("done", map[string]string{"note": "Six sevens."})}}, findTheAnswer...)
		h.expect(r, "goal.status=done", "spent.turns=1")
		h.expect(h.yomp("history"), "turns.0.report.note=Six sevens.")
	})
}

func TestProjectHooksPauseForThePersonAndResume(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		invoke := "/yomp"
		if h.yomp("setup", "--project", "--host", h.host); h.host == "codex" {
			invoke = "$yomp"
			h.sh(`printf '\n[projects."%s"]\ntrust_level = "trusted"\n' "$PWD" >> ~/.codex/config.toml`)
			h.trustHooks()
			h.expect(h.yomp("setup", "--project", "--host", h.host), "notes.len=1")
		}
		h.yomp("goal", "create", "Find the answer", "--check", "sh check.sh")
		rest := scripted.Say("That is all.")
		script := steps{scripted.Tool("gate_open", map[string]string{"question": "Is it 42?"}), rest, rest, scripted.Tool("done", nil), rest}
		var requests []scripted.Request
		h.improvise = func(request scripted.Request) scripted.Reply {
			requests = append(requests, request)
			return script[min(len(requests), len(script))-1]
		}
		h.prompt(invoke)
		turn := h.yomp("history").get("turns.0.turn_id")
		h.yomp("gate", "approve", h.yomp("status").get("gates.0.gate_id"))
		spent := h.server.Served().Total()

		h.promptAgain("What time is it?")
		if len(requests) != 3 || !requests[2].Mentions("What time is it?") || !requests[2].Mentions("You hold yomp Turn "+turn) {
			t.Fatalf("the person's prompt was not answered once, with the Turn put back: %+v", requests)
		}
		aside := h.server.Served().Total() - spent

		h.write("answer", "42\n")
		h.promptAgain(invoke)
		h.expect(h.yomp("status"), "goal.status=done", "spent.turns=1", "spent.tokens="+strconv.FormatInt(h.server.Served().Total()-aside, 10))
		h.expect(h.yomp("history"), "turns.0.turn_id="+turn, "turns.0.proof=checked")
	})
}
