package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

func pluginTool(name string, args map[string]string) scripted.Reply {
	if args == nil {
		args = map[string]string{}
	}
	return scripted.Builtin("yomp_"+name, args)
}

var thatIsAll = scripted.Say("That is all.")

// ask gives a host one prompt, and returns all that it printed once it rests.
func (h *hosted) ask(line, text string) string {
	h.t.Helper()
	cmd := h.command("sh", "-c", "exec "+line+` "$0"`, text)
	cmd.WaitDelay = time.Second
	defer time.AfterFunc(60*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// follow plays a script across launches, apart from which it answers requests for a summary.
func (h *hosted) follow(script ...scripted.Reply) (requests *[]scripted.Request) {
	requests = new([]scripted.Request)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.improvise = func(request scripted.Request) scripted.Reply {
		if request.Mentions("summarization assistant") || request.Mentions("compaction engine") {
			return scripted.Say("Nothing to remember.")
		}
		if *requests = append(*requests, request); len(*requests) > len(script) {
			return thatIsAll
		}
		return script[len(*requests)-1]
	}
	return requests
}

func (h *hosted) expectRequests(requests *[]scripted.Request, want int) []scripted.Request {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(*requests) != want {
		h.t.Fatalf("%d requests, want %d: %+v", len(*requests), want, *requests)
	}
	return *requests
}

func spentTokens(total int64) string { return "spent.tokens=" + strconv.FormatInt(total, 10) }

// workThroughAGoal is what every plugin must do in its real host.
func workThroughAGoal(h *hosted, line string) {
	h.yomp("goal", "create", "Somebody else's")
	h.yomp("setup", "--host", h.host)
	add := func(title, priority string) scripted.Reply {
		return pluginTool("todo_add", map[string]string{"title": title, "priority": priority})
	}
	shell := func(command string) scripted.Reply {
		return scripted.Builtin("bash", map[string]string{"command": command, "description": "Run it"})
	}
	done := pluginTool("done", nil)
	script := steps{
		add("Port the reader", "P1"), add("Port the writer", "P2"), add("Drop the old table", "P3"), done, thatIsAll,
		shell("seq 300").WithBulk(120_000), done, thatIsAll,
		shell("yomp done --goal-id streaming"), thatIsAll.WithBulk(120_000),
		pluginTool("gate_open", map[string]string{"question": "May I drop it?"}), pluginTool("done", map[string]string{"outcome": "blocked"}), thatIsAll,
	}
	requests := h.follow(script...)
	shown := h.ask(line, "/yomp Streaming")
	asked := h.expectRequests(requests, len(script))
	state := func() (status, history reply) {
		return h.yomp("status", "--goal-id", "streaming"), h.yomp("history", "--goal-id", "streaming")
	}
	status, history := state()
	agent, gate := history.get("turns.0.agent_id"), status.get("gates.0.gate_id")
	h.expect(status, "todos.done=3", "todos.waiting=1", "gates.0.question=May I drop it?", spentTokens(h.server.Served().Total()))
	h.expect(history, "turns.len=4", "turns.1.title=Port the reader", "turns.2.outcome=complete", "turns.3.agent_id="+agent)
	h.expectText("what the person saw", shown, "works on Goal streaming", gate)
	if !regexp.MustCompile(`^` + h.host + `-[0-9a-f]{8}$`).MatchString(agent) {
		h.t.Errorf("the Agent is %s", agent)
	}
	if first := asked[0]; !first.Mentions("yomp Turn "+history.get("turns.0.turn_id")) || !first.Mentions("yomp_gate_open") {
		h.t.Error("the first request lacks the brief or the tools")
	}
	if after := asked[6]; after.Mentions("That is all.") || !after.Mentions("Nothing to remember.") || !after.Mentions("You hold yomp Turn "+history.get("turns.1.turn_id")) {
		h.t.Errorf("no compaction, or the Turn was not put back after it: %+v", after)
	}
	if after := asked[10]; after.Mentions("You hold yomp Turn "+history.get("turns.1.turn_id")) || !after.Mentions("Drop the old table") {
		h.t.Errorf("no compaction between Turns, or no brief after it: %+v", after)
	}

	// Another thread hears nothing of it, and is not the owner either.
	requests = h.follow(shell("yomp gate approve " + gate))
	h.ask(line, "What time is it?")
	if asked = h.expectRequests(requests, 2); asked[0].Mentions("Streaming") {
		h.t.Error("the second thread was drawn in")
	}
	h.expectText("the approval", asked[1].Output, "Only the owner")
	if statusNow, historyNow := state(); statusNow != status || historyNow != history {
		h.t.Errorf("the second thread changed the Goal: %s\n%s", statusNow.stdout, historyNow.stdout)
	}
}

func TestOnePromptWorksThroughAGoalInPi(t *testing.T) {
	t.Parallel()
	workThroughAGoal(newHosted(t, "pi", wrongAnswer), "pi --print")
}

func TestPiPausesForThePersonAndResumes(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newHosted(t, "pi", wrongAnswer)
	h.yomp("setup")
	h.yomp("setup", "--project") // two copies must act as one
	h.yomp("goal", "create", "Find the answer", "--check", "sh check.sh")

	cmd := h.command("sh", "-c", "exec pi --approve --mode rpc")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	requests := h.follow(scripted.Shell("until [ -e typed ]; do sleep 0.02; done"), thatIsAll)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(60*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	events := bufio.NewReader(stdout)
	await := func(text string) {
		t.Helper()
		for line, err := "", error(nil); !strings.Contains(line, text); {
			if line, err = events.ReadString('\n'); err != nil {
				t.Fatalf("Pi never said %q", text)
			}
		}
	}
	say := func(text string) {
		message, _ := json.Marshal(text)
		fmt.Fprintf(stdin, `{"type":"prompt","streamingBehavior":"steer","message":%s}`+"\n", message)
	}
	say("/yomp")
	await("tool_execution_start")
	spent := h.server.Served().Total()
	say("What time is it?")
	await("is paused in this thread")
	await("queue_update")
	h.write("typed", "")
	await("agent_settled")
	say("/yomp-status")
	await("1 running")
	_ = stdin.Close()
	_ = cmd.Wait()
	h.expectText("the prompt", h.expectRequests(requests, 2)[1].Prompt, "What time is it?")
	h.expect(h.yomp("status"), spentTokens(spent))
	aside, turn := h.server.Served().Total()-spent, h.yomp("history").get("turns.0.turn_id")

	// A failed request ends the reply, and what came before it is charged.
	requests = h.follow(scripted.Shell("echo 42 > answer"), scripted.Fail(401), pluginTool("done", nil), thatIsAll)
	shown := h.ask(`pi --continue --mode json --print /yomp`, "/yomp")
	if first := h.expectRequests(requests, 4)[0]; !first.Mentions("You hold yomp Turn " + turn) {
		t.Error("the Turn was not put back")
	}
	h.expectText("what the person saw", shown, "yomp: find-the-answer: ")
	h.expect(h.yomp("status"), "goal.status=done", "spent.turns=1", spentTokens(h.server.Served().Total()-aside))
	h.expect(h.yomp("history"), "turns.0.turn_id="+turn, "turns.0.proof=checked")
}

func TestPiExtensionKeepsOutOfTheWay(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newHosted(t, "pi", wrongAnswer)
	h.yomp("setup")

	// In a managed Turn there is no /yomp, so those words would reach the model.
	requests := h.follow()
	h.ask("env YOMP_TURN_ID=managed pi --print", "/yomp Take over")
	h.expectText("the prompt", h.expectRequests(requests, 1)[0].Prompt, "/yomp Take over")

	h.sh(`cd ~/.pi/agent/extensions/yomp && sed "s|$(command -v yomp)|/gone/yomp|" package.json > new && mv new package.json`)
	h.expectText("what the person saw", h.ask(`pi --print "/yomp Work"`, "And now?"), "/gone/yomp did not run", "yomp setup", "That is all.")
	h.expectRequests(requests, 2)
	h.expect(h.yomp("goal", "list"), "goals.len=0")
}

// The real dsh is in dsh_test.go, behind a build tag.
func TestDSHPluginAgainstAStandIn(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "pi", wrongAnswer) // for its Node.js
	h.yomp("setup", "--host", "dsh")
	h.ask("node", filepath.Join(testkit.Root(), "e2e", "testdata", "dsh.mjs"))
	h.expect(h.yomp("status"), "goal.status=done", "spent.turns=2", spentTokens(1111))
	h.expect(h.yomp("history"), "turns.0.agent_id=dsh-11111111", "turns.1.agent_id=dsh-11111111")
}
