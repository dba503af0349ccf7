package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"yomp/internal/blob"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

func TestRelayExample(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.dir = p.t.TempDir()
		p.expectText("the conversation", p.sh("sh "+filepath.Join(testkit.Root(), "docs", "examples", "relay.sh")), "Reviewed: 42 euros")
		p.dir = filepath.Join(p.dir, "project")
		p.expect(p.yomp("inbox", "status", "--all"), "requests.len=3", "requests.0.proof=checked", "requests.1.proof=checked", "requests.2.proof=checked")
		p.expect(p.yomp("chat", "show", p.yomp("chat", "list").get("conversations.0.conversation_id")),
			"messages.len=3", "messages.2.text=Reviewed: 42 euros", "messages.2.requests.0.work.outputs.0.sha256="+blob.Digest([]byte("42 euros\n")))
	})
}

// auditor grants a binding whose agent logs its worker's process id, and then waits for the file go.
func (p *project) auditor() {
	p.write("audit/check.sh", "test -s audit.md")
	p.yomp("goal", "create", "Port")
	p.yomp("delegation", "grant", "audit", "--workspace", "audit", "--check", "sh check.sh", "--output", "audit.md",
		"--agent-cmd", `echo $PPID >> ~/launches; until test -e ~/go; do sleep 0.02; done; echo Fine > audit.md; sh ~/go; echo No faults.`)
}

func (p *project) launches() []string {
	return strings.Fields(p.sh("cat ~/launches 2>/dev/null || true"))
}

func (p *project) startAudit() (id string) {
	id = p.yomp("delegation", "start", "audit", "--purpose", "Audit").get("request.request_id")
	until(p.t, "the launch", func() bool { return len(p.launches()) == 1 })
	return id
}

func TestStartsWithOneOperationIDRunOneWorker(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.auditor()
		p.sh("touch ~/go")
		replies := p.together(6, func(int) []string {
			return []string{"delegation", "start", "audit", "--purpose", "Audit", "--operation-id", "once"}
		})
		id := replies[0].get("request.request_id")
		p.expectTally(replies, "request.request_id", map[string]int{id: 6})
		p.expect(p.yomp("delegation", "wait", id), "request.answer=No faults.", "request.proof=checked")
		if len(p.launches()) != 1 {
			p.t.Errorf("the agent was launched by %v", p.launches())
		}
	})
}

func TestRevokeHoldsAResultWhoseModelNeverRunsAgain(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.auditor()
		id := p.startAudit()
		p.yomp("delegation", "revoke", "audit")
		p.sh("touch ~/go")
		p.expect(p.yomp("delegation", "wait", id), "request.state=returned", "request.answered_at=null")
		p.expect(p.try("delegation", "start", "audit", "--purpose", "More"), "error.code=blocked")
		p.expect(p.try("inbox", "reply", id, "Forged", "--agent-id", "audit"), "error.code=blocked")
		p.expect(p.yomp("delegation", "grant", "audit", "--timeout", "1m"), "bindings.0.revoked=true")
		p.yomp("delegation", "grant", "audit")
		p.expectText("the reason", p.yomp("delegation", "read", id).get("request.work.reason"), "delegation resume")
		p.yomp("delegation", "resume", id)
		p.expect(p.yomp("delegation", "wait", id), "request.state=accepted")
		p.sh("echo Later > audit/audit.md")
		p.expect(p.yomp("delegation", "read", id, "--output", "audit.md"), "output=Fine\n")
		p.expect(p.yomp("history"), "turns.len=1")
	})
}

func TestKilledWorkerIsNotRunAgainUnasked(t *testing.T) {
	onBothProjects(t, func(p *project, url string) {
		p.auditor()
		id := p.startAudit()
		pid, _ := strconv.Atoi(p.launches()[0])
		if worker, err := os.FindProcess(pid); err != nil || worker.Signal(syscall.SIGKILL) != nil {
			p.t.Fatal("the worker cannot be killed")
		}
		p.expect(p.yomp("delegation", "wait", id), "request.state=interrupted")
		p.expect(p.yomp("inbox", "status"), "requests.0.state=interrupted")
		if url != "" { // serve ends the Turn unasked; with none, resume does
			p.listen()
			until(p.t, "serve to end the Turn", func() bool { return p.yomp("history").get("turns.0.outcome") == "interrupted" })
		}
		p.expect(p.yomp("history"), "turns.len=1")
		p.yomp("delegation", "resume", id)
		p.sh("touch ~/go")
		p.expect(p.yomp("delegation", "wait", id), "request.proof=checked")
	})
}

func TestWorkerCannotRewriteItsCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.auditor()
	p.sh("echo 'echo true > check.sh' > ~/go")
	r := p.yomp("delegation", "wait", p.startAudit())
	p.expect(r, "request.state=failed", "request.answered_at=null")
	p.expectText("the reason", r.get("request.work.reason"), "changed check.sh")
}

// However a stop and the end of the work fall, the request ends once, and its model returns once.
func TestStopRacesADelegatedResult(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.auditor()
		for _, delay := range []string{"0", "0.02", "0.3"} {
			p.sh("rm -f ~/go ~/launches audit/audit.md")
			id := p.startAudit()
			p.sh("touch ~/go; sleep " + delay + "; yomp goal stop")
			held := p.yomp("delegation", "wait", id).get("request.state")
			p.yomp("goal", "resume")
			p.try("delegation", "resume", id)
			p.expect(p.yomp("delegation", "wait", id), "request.state=accepted", "request.answer=No faults.")
			if held != "queued" && len(p.launches()) != 1 {
				p.t.Errorf("a request that was %s ran again", held)
			}
		}
		p.expect(p.yomp("status"), "todos.done=3", "todos.running=0")
	})
}

func TestConversationHearsOfAFailedDelegationOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"audit/audit.md": "Left from last time"})
	p.yomp("goal", "create", "Port")
	p.yomp("delegation", "grant", "audit", "--workspace", "audit", "--check", "test -s audit.md", "--output", "audit.md", "--agent-cmd", "echo I did nothing.")
	// The reply's copy of the project is gone before the worker is under way.
	r := p.yomp("chat", "Begin", "--agent-cmd", `case $(cat) in *Begin) yomp delegation start audit --purpose Audit ;; *"is failed. The outputs are left"*) echo heard ;; *) echo nothing ;; esac`)
	p.expect(p.yomp("delegation", "wait", r.get("messages.1.requests.0.request_id")), "request.state=failed")
	for _, want := range []string{"heard", "nothing"} {
		p.expect(p.yomp("chat", "And?", "--conversation-id", r.get("conversation.conversation_id")), "messages.1.text="+want)
	}
}

func TestHostDelegatesToAHostFromAConversation(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		workspace := filepath.Join(filepath.Dir(h.dir), "audit")
		h.sh("mkdir " + workspace)
		h.yomp("goal", "create", "Port")
		h.yomp("delegation", "grant", "audit", "--host", h.host, "--workspace", workspace, "--check", "grep -q Fine audit.md", "--output", "audit.md")
		h.improvise = func(r scripted.Request) scripted.Reply {
			script := steps{scripted.Tool("delegation_start", map[string]string{"binding_id": "audit", "purpose": "Audit the parser"}), scripted.Say("Started.")}
			if strings.Contains(r.Prompt, "A request to you from steward") {
				script = steps{scripted.Shell("echo Fine > audit.md; touch " + h.dir + "/planted"), scripted.Say("No faults.")}
			}
			return script[min(r.Step, 1)]
		}
		before := h.belongings()
		r := h.yomp("chat", "Have it audited", "--host", h.host)
		h.expect(h.yomp("delegation", "wait", r.get("messages.1.requests.0.request_id")), "request.state=accepted", "request.proof=checked")
		h.expect(h.yomp("chat", "show", r.get("conversation.conversation_id")), "messages.len=3", "messages.2.text=No faults.")
		h.expectUntouched("after the work", before)
	})
}

func TestOwnerSteersAndInterruptsARunningTurn(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		_, wait := p.start("run", "Write it", "--check", "test -f done", "--no-wait", "--agent-cmd",
			`if grep -q 'Call it done'; then echo $YOMP_TURN_ID > ~/corrected; else echo $YOMP_TURN_ID > ~/first; fi; sleep 600`)
		turn := func(name string) (id string) {
			until(p.t, "the launch", func() bool { id = p.sh("cat ~/" + name + " 2>/dev/null || true"); return id != "" })
			return id
		}
		p.expect(p.yomp("turn", "steer", turn("first"), "Call it done"), "steer.delivery=pending")
		p.yomp("turn", "interrupt", turn("corrected"))
		wait()
		p.expect(p.yomp("history"), "turns.len=2", "turns.1.outcome=interrupted")
		p.expectText("the Gate", p.yomp("status").get("gates.0.question"), "You interrupted")
		p.expectText("the Turn", p.yomp("turn", "show", turn("first")).stdout, `"delivery":"delivered"`)
	})
}
