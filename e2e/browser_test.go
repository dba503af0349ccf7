package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// play has a person use the pages, as a story in testdata tells it.
func (p *project) play(story string, args ...string) {
	testkit.Need(p.t, "node", "chromium")
	modules := filepath.Join(testkit.Root(), ".ci", "js")
	if _, err := os.Stat(filepath.Join(modules, "node_modules", "playwright-core")); err != nil {
		testkit.Missing(p.t, "the browser's driver is not installed: run `npm ci` in .ci/js")
	}
	chromium, _ := exec.LookPath("chromium")
	story, _ = filepath.Abs(filepath.Join("testdata", story))
	if output, err := p.command("node", append([]string{story, modules, chromium, os.Getenv("PATH")}, args...)...).CombinedOutput(); err != nil {
		p.t.Fatalf("%v\n%s", err, output)
	}
}

func TestDashboardInChromium(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	p := newProject(t, "", map[string]string{"answer": "41\n", "agent.sh": `
if grep -q 'APPROVED. Yes, go on'; then echo 42 > answer; echo '{"yomp_usage":{"input_tokens":1200,"output_tokens":34}}'; exit; fi
echo '<img src=x onerror="alert(1)"> thinking'
until [ -e "$HOME/go" ]; do sleep 0.05; done
yomp gate open 'Is it <b>42</b>?'
`})
	p.play("browser.mjs")
	p.expect(p.yomp("results"), "results.0.todo.proof=checked", "goal.limits.max_turns=12")
}

// touched is closed once a file of that name is in the project's home.
func (p *project) touched(name string) <-chan struct{} {
	path, there := filepath.Join(p.sh("echo $HOME"), name), make(chan struct{})
	go func() {
		for ; p.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			if _, err := os.Stat(path); err == nil {
				close(there)
				return
			}
		}
	}()
	return there
}

func TestConversationInChromium(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.yomp("goal", "create", "Find the answer", "--goal-id", "answer")
		script := map[string]steps{
			"stream": {scripted.Stream("The <b>start</b>,", " and the end.").HeldUntil(h.touched("streamed"))},
			"queued": {scripted.Say("Second answer.")},
			"count":  {scripted.Stream("One,", " two.").HeldUntil(h.touched("steered"))},
			"french": {scripted.Say("Un, deux.")},
			"ramble": {scripted.Stream("Half an answer", " never ends.").HeldUntil(make(chan struct{}))},
			"files":  {scripted.Say("I have read them.")},
			"act": {
				scripted.Tool("chat_propose", map[string]string{"what": "todo", "text": "Write the notes"}),
				scripted.Tool("inbox_send", map[string]any{"requests": []any{map[string]string{"agent_id": "reviewer", "purpose": "Audit the parser"}}}),
				scripted.Say("It is on its way."),
			},
			"doomed":   {scripted.Stream("Cut off", " never ends.").HeldUntil(make(chan struct{}))},
			"survivor": {scripted.Say("Still here.")},
		}
		var asked []string
		h.improvise = func(r scripted.Request) scripted.Reply {
			tags := regexp.MustCompile(`\[tag:(\w+)\]`).FindAllStringSubmatch(r.Prompt, -1)
			if len(tags) == 0 || r.Step >= len(script[tags[len(tags)-1][1]]) {
				t.Errorf("step %d is not in the script:\n%s", r.Step, r.Prompt)
				return scripted.Fail(401)
			}
			tag := tags[len(tags)-1][1]
			if r.Step == 0 {
				asked = append(asked, tag)
			}
			if tag == "files" && (!strings.Contains(r.Prompt, "笔记 ends here") || len(r.Images) != 1) || tag == "doomed" && !strings.Contains(r.Prompt, "No faults.") {
				t.Errorf("the model got %d images, and:\n%.2000s", len(r.Images), r.Prompt)
			}
			return script[tag][r.Step]
		}
		before := h.belongings()
		h.play("conversation.mjs", h.host)
		h.mu.Lock()
		defer h.mu.Unlock()
		if want := []string{"stream", "queued", "count", "french", "ramble", "files", "act", "doomed", "survivor"}; !slices.Equal(asked, want) {
			t.Errorf("the model was asked %q, want each of %q once", asked, want)
		}
		h.expect(h.yomp("todo", "list"), "todos.len=2", "todos.0.title=Write the notes", "todos.1.kind=request")
		h.expectUntouched("after the conversation", before)
	})
}
