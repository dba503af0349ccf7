package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"yomp/internal/lark/im"
	"yomp/internal/store"
	"yomp/internal/testkit"
	"yomp/internal/testkit/larktest"
	"yomp/internal/testkit/scripted"
)

// comeDue brings every schedule's next time forward to now.
func (p *project) comeDue(url string) {
	db := store.Open(filepath.Join(p.dir, ".git", "yomp"), url)
	defer db.Close()
	err := db.Write(p.t.Context(), func(tx *store.Tx) error {
		tx.Exec(`UPDATE schedules SET due_at = $1`, tx.Now)
		return nil
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) conversationOf(schedule reply) reply {
	return p.yomp("chat", "show", strings.TrimPrefix(schedule.get("schedule.to"), "chat:"))
}

func TestAReplanAndThenTheReportOnARealHost(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.yomp("goal", "create", "Port", "--review-every", "1")
		done := h.yomp("todo", "add", "Stream the reader").get("todo.todo_id")
		h.yomp("todo", "add", "For later", "--assignee", "nobody")
		h.yomp("next", "--agent-id", "ada")
		h.yomp("done", "--agent-id", "ada")
		weekly := h.yomp("schedule", "add", "weekly", "--weekly", "mon 9", "--narrative")
		h.comeDue("")
		h.run([]steps{
			{scripted.Tool("done", map[string]string{"decision": "keep", "reason": "It works.", "evidence": "One landed.", "next_probe": "The next."})},
			{scripted.Tool("done", map[string]string{"note": "See [zzzzzzzzzz]."}), scripted.Tool("done", map[string]string{"note": "The reader streams [" + done + "]."})},
		}, "--host", h.host, "--no-wait")
		if first, second := h.request(1, 0), h.request(2, 1); !strings.Contains(first.Prompt, "Replan") || !strings.Contains(second.Output, "does not exist: zzzzzzzzzz") {
			t.Fatalf("the model read:\n%s\n\nand then:\n%s", first.Prompt, second.Output)
		}
		h.run(nil, "--no-wait")
		h.expect(h.yomp("report", "list"), "periods.len=1", "periods.0.delivery=delivered")
		if said := h.conversationOf(weekly); said.get("messages.len") != "1" || !strings.Contains(said.get("messages.0.text"), "> The reader streams ["+done+"].") {
			t.Fatalf("the conversation is %s", said.stdout)
		}
	})
}

func TestAKillAfterTheNarrativeCostsNoOtherLaunch(t *testing.T) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		for boundary := 1; ; boundary++ {
			if url != "" && boundary > 1 {
				url = testkit.Postgres(t)
			}
			p := newProject(t, url, nil)
			out, bin := p.scratch(), t.TempDir()
			p.yomp("run", "Start", "--reviews", "off", "--agent-cmd", `if test $YOMP_TODO_KIND = report; then echo x >>$OUT/launches; echo Said once.; : >$OUT/armed; else touch file; fi`)
			weekly := p.yomp("schedule", "add", "weekly", "--weekly", "mon 9", "--narrative")
			p.comeDue(url)
			git, _ := exec.LookPath("git")
			if err := os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, killer, git), 0o755); err != nil {
				t.Fatal(err)
			}
			plain := p.env
			p.sh(": >$OUT/ran")
			p.env = append(p.env, "PATH="+bin+":"+strings.TrimPrefix(plain[0], "PATH="), "KILL_AT="+strconv.Itoa(boundary))
			killed := p.try("run", "--no-wait").status == -1
			p.env = plain
			p.expect(p.yomp("run", "--no-wait"), "goal.status=done", "spent.turns=2")
			// A send that the kill cut off is left alone for a minute, in case its sender lives.
			if p.yomp("report", "list").get("periods.0.delivery") == "pending" {
				p.yomp("effect", "check", "send-")
				p.yomp("run", "--no-wait")
			}
			if said := p.conversationOf(weekly); out("launches") != "x\n" || said.get("messages.len") != "1" || !strings.Contains(said.stdout, "Said once.") || !killed && boundary < 4 {
				t.Fatalf("after a kill at boundary %d, the launches are %q and the conversation is %s", boundary, out("launches"), said.stdout)
			}
			if !killed {
				return
			}
			testkit.Slow(t)
		}
	})
}

func TestServeAndRunFireOnceBetweenThem(t *testing.T) {
	onBothProjects(t, func(p *project, url string) {
		p.yomp("run", "Start", "--reviews", "off", "--agent-cmd", `echo $YOMP_TURN_ID >>log; echo It went well.`)
		weekly := p.yomp("schedule", "add", "weekly", "--weekly", "mon 9", "--narrative")
		p.yomp("schedule", "add", "sweep", "--daily", "9", "--todo", "Sweep")
		runner, wait := p.start("run")
		p.listen()
		until(p.t, "the runner", func() bool { return p.yomp("overview").get("goals.0.runner") == "true" })
		p.comeDue(url)
		p.yomp("gate", "open", "Awake?")
		until(p.t, "the report and the Todo", func() bool {
			return p.yomp("report", "list").get("periods.0.delivery") == "delivered" && p.yomp("status").get("todos.done") == "3"
		})
		_ = runner.Process.Signal(os.Interrupt)
		p.expect(wait(), "goal.status=done", "spent.turns=3")
		p.expect(p.conversationOf(weekly), "messages.len=1")

		// Handed to serve, a Goal that is done gets a runner for the narrative, and no longer.
		p.yomp("goal", "start")
		p.yomp("schedule", "fire", "weekly")
		until(p.t, "the second report", func() bool {
			return p.conversationOf(weekly).get("messages.len") == "2" && p.yomp("overview").get("goals.0.runner") == "false"
		})
		p.expect(p.yomp("status"), "spent.turns=4")
	})
}

func TestAGateAndTheStewardInLark(t *testing.T) {
	t.Parallel()
	p, lark := newProject(t, "", nil), larktest.New(t)
	p.write("model.sh", `if grep -q 'Plan the notes'; then yomp chat propose todo 'Write the notes' >/dev/null; fi; echo Here you are.`)
	p.sh(fmt.Sprintf("echo %s | yomp lark connect %s --secret-file - --service %s", lark.App().Secret, lark.App().ID, lark.URL))
	p.yomp("config", "set", "agent-cmd", "sh "+filepath.Join(p.dir, "model.sh"), "--machine")
	p.yomp("config", "set", "host", "command", "--machine")
	p.yomp("lark", "bind", larktest.Chat, "--owner", "ou_boss")
	hears := func(words string) (m im.Message) {
		until(t, words, func() bool {
			all, _ := im.New(lark.App()).List(t.Context(), larktest.Chat, 0)
			for _, m = range all {
				if m.Ours && strings.Contains(m.Text, words) {
					return true
				}
			}
			time.Sleep(100 * time.Millisecond)
			return false
		})
		return m
	}

	_, wait := p.start("run", "Pick a colour", "--check", "grep -q teal colour",
		"--agent-cmd", `if grep -q 'Use teal'; then echo teal >colour; else yomp gate open 'Which colour?'; fi`)
	lark.ReplyTo(hears("Which colour?").ID, "ou_boss", "approve. Use teal")
	p.expect(wait(), "goal.status=done", "spent.turns=2")

	p.listen()
	lark.Say(larktest.Chat, "ou_boss", "Plan the notes")
	_, offer, _ := strings.Cut(hears("Here you are.").Text, `"confirm `)
	lark.Say(larktest.Chat, "ou_boss", "confirm "+offer[:10])
	hears("is confirmed")
	p.expect(p.yomp("todo", "list", "--status", "open"), "todos.len=1", "todos.0.title=Write the notes")
	if found := p.sh(`grep -rl ` + lark.App().Secret + ` . "$HOME"`); !strings.HasSuffix(found, "secrets/lark.json") || strings.Contains(found, "\n") {
		t.Fatalf("the secret is in %s", found)
	}
}

func TestAWeeklyReportInChromium(t *testing.T) {
	testkit.Slow(t) // it waits for a real minute to come
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("run", "Make <b>answer</b>", "--check", "test -f answer", "--agent-cmd", "touch answer")
	p.play("schedule.mjs")
}
