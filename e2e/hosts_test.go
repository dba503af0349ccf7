package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// hosted is a project whose only coding agent is a real host with a scripted model.
type hosted struct {
	*project
	host   string
	server *scripted.Server

	mu       sync.Mutex
	script   []steps
	launches [][]scripted.Request
	began    []time.Time // each launch's first request
	// improvise, if set, answers in place of the script.
	improvise func(scripted.Request) scripted.Reply
}

// steps are the model's replies in one launch. After the last it says that it is done.
type steps []scripted.Reply

// withEachHost runs a test on Claude Code and, among the slow tests, on Codex, which takes longer to start.
func withEachHost(t *testing.T, files map[string]string, test func(*testing.T, *hosted), programs ...string) {
	withHosts(t, "codex", files, test, programs...)
}

// alwaysWithEachHost runs a test on both by default too.
func alwaysWithEachHost(t *testing.T, files map[string]string, test func(*testing.T, *hosted)) {
	withHosts(t, "", files, test)
}

func withHosts(t *testing.T, slow string, files map[string]string, test func(*testing.T, *hosted), programs ...string) {
	t.Parallel()
	for _, host := range []string{"codex", "claude"} {
		t.Run(host, func(t *testing.T) {
			if host == slow {
				testkit.Slow(t)
			}
			t.Parallel()
			test(t, newHosted(t, host, files, programs...))
		})
	}
}

func newHosted(t *testing.T, host string, files map[string]string, programs ...string) *hosted {
	if runtime.GOOS == "linux" {
		testkit.Need(t, "bwrap", "socat")
	}
	// Codex's sandbox opens /tmp, where nothing could be seen to be refused.
	root, err := os.MkdirTemp("/var/tmp", "yomp")
	if err != nil {
		testkit.Missing(t, "no folder outside /tmp: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	h := &hosted{project: &project{t: t, dir: filepath.Join(root, "repo")}, host: host}
	h.server = scripted.Start(t, h.answer)
	h.env = append(h.server.Env(t, host, append(programs, "yomp")...), "GIT_CONFIG_NOSYSTEM=1", "XDG_STATE_HOME="+filepath.Join(root, "state"))
	for name, content := range files {
		h.write(name, content)
	}
	h.sh(commitAll)
	return h
}

func (h *hosted) answer(request scripted.Request) scripted.Reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.improvise != nil {
		return h.improvise(request)
	}
	if request.Step == 0 {
		h.launches, h.began = append(h.launches, nil), append(h.began, time.Now())
	}
	n := len(h.launches) - 1
	h.launches[n] = append(h.launches[n], request)
	switch {
	case n >= len(h.script):
		h.t.Errorf("launch %d is not in the script. Its brief:\n%s", n+1, request.Prompt)
		return scripted.Fail(401) // ends the run, where an idle agent would leave it waiting at a Gate
	case request.Step < len(h.script[n]):
		return h.script[n][request.Step]
	}
	return scripted.Say("Done.")
}

// run holds every `yomp run` to exact spend and to leaving the user's things alone.
func (h *hosted) run(script []steps, args ...string) reply {
	h.t.Helper()
	h.mu.Lock()
	h.script, h.launches, h.began = script, nil, nil
	h.mu.Unlock()
	before := h.belongings()
	cmd, wait := h.start(append([]string{"run"}, args...)...)
	defer time.AfterFunc(90*time.Second, func() { _ = cmd.Process.Kill() }).Stop() // it may be waiting at a Gate
	r := wait()
	h.t.Log(r.stderr)
	h.expectUntouched("after the run", before)
	if served := h.server.Served().Total(); served > 0 {
		h.expect(r, "spent.tokens="+strconv.FormatInt(served, 10))
	}
	return r
}

// request is what the model was asked in a launch, from 1, after so many steps.
func (h *hosted) request(launch, step int) scripted.Request {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if launch > len(h.launches) || step >= len(h.launches[launch-1]) {
		h.t.Fatalf("launch %d did not get past step %d: %+v", launch, step, h.launches)
	}
	return h.launches[launch-1][step]
}

// belongings describes every file and folder of the repository, but for the parts
// of .git where yomp keeps its own.
func (h *hosted) belongings() []string {
	own := []string{"yomp", "objects", "worktrees", "refs/yomp", "refs/heads/yomp", "logs/refs/yomp", "logs/refs/heads/yomp"}
	var found []string
	err := fs.WalkDir(os.DirFS(h.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if name, inGit := strings.CutPrefix(path, ".git/"); inGit && slices.Contains(own, name) {
			return fs.SkipDir
		}
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(filepath.Join(h.dir, path)) // a folder has none
		found = append(found, fmt.Sprintf("%s %v %.6x", path, info.Mode(), sha256.Sum256(content)))
		return nil
	})
	if err != nil {
		h.t.Error(err)
	}
	return found
}

func (h *hosted) expectUntouched(when string, before []string) {
	h.t.Helper()
	without := func(all, others []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(others, entry) })
	}
	if now := h.belongings(); !slices.Equal(now, before) {
		h.t.Errorf("%s the repository has lost %q and gained %q", when, without(before, now), without(now, before))
	}
}

func (p *project) expectText(what, text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (h *hosted) expectShell(line, want string) {
	h.t.Helper()
	if got := h.sh(line); got != want {
		h.t.Errorf("%s gave %q, want %q", line, got, want)
	}
}

var (
	wrongAnswer = map[string]string{
		"answer":   "40\n",
		"check.sh": `[ "$(cat answer)" = 42 ] || { echo "the answer is $(cat answer)"; exit 1; }`,
	}
	findTheAnswer = []string{"Find the answer", "--goal-id", "answer", "--check", "sh check.sh", "--no-wait"}
	acceptOverMCP = scripted.Tool("done", map[string]string{"verdict": "accept", "note": "It does what the Todo asks."})
)

func TestHostTakesAGoalToCheckedAndReviewedCommits(t *testing.T) {
	alwaysWithEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.sh("echo staged > draft && git add draft && echo unstaged >> draft && echo untracked > scratch")
		r := h.run([]steps{
			{scripted.Shell("echo 41 > answer")},
			{scripted.Shell("echo $(($(cat answer) + 1)) > answer"), scripted.Tool("todo_add", map[string]string{"title": "Explain the answer"})},
			{scripted.Shell(`echo "Six sevens are $(cat answer)." > NOTES`)},
			{scripted.Shell(`echo spoilt > NOTES; echo "read: $(cat NOTES)"`), acceptOverMCP},
		}, findTheAnswer...)
		h.expect(r, "ok=true", "goal.status=done", "spent.turns=4", "merge=git merge yomp/answer")
		h.expect(h.yomp("history"), "turns.len=4", "turns.0.host="+h.host, "turns.0.outcome=failed", "turns.1.proof=checked",
			"turns.2.title=Explain the answer", "turns.2.proof=reviewed", "turns.3.kind=review", "turns.3.report.verdict=accept")

		for i, resumed := range []bool{false, true, false, false} {
			if h.request(i+1, 0).Resumed != resumed {
				t.Errorf("launch %d: resumed is %v", i+1, !resumed)
			}
		}
		h.expectText("the second brief", h.request(2, 0).Prompt, "the answer is 41")
		h.expectText("the review's brief", h.request(4, 0).Prompt, "+Six sevens are 42.")
		h.expectText("what the review read after its write", h.request(4, 1).Output, "read: Six sevens are 42.")
		h.expectShell("git log --format=%s main..yomp/answer", "Explain the answer\nFind the answer")
		h.expectShell("git diff --name-only main yomp/answer", "NOTES\nanswer")
		h.expectShell("git show yomp/answer:answer yomp/answer:NOTES", "42\nSix sevens are 42.")
	})
}

func TestTokenLimitStopsAHostMidTurn(t *testing.T) {
	withEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		// An answer costs about 1,300 tokens, so the second one passes the limit.
		r := h.run([]steps{{scripted.Shell("echo 41 > answer"), scripted.Shell("sleep 600")}}, append(findTheAnswer, "--max-tokens", "2000")...)
		if r.status != 3 || h.server.Requests() != 2 {
			h.t.Errorf("exit status %d after %d requests", r.status, h.server.Requests())
		}
		h.expectText("the reason", r.get("reason"), "tokens")
		h.expectShell("git diff --name-only main yomp/answer", "")
		h.expectShell("git diff --name-only main $(git for-each-ref --format='%(refname)' refs/yomp)", "answer")

		r = h.run([]steps{{scripted.Shell("echo $(($(cat answer) + 1)) > answer")}}, "--max-tokens", "100000", "--no-wait")
		h.expect(r, "goal.status=done", "spent.turns=2")
		h.expectShell("git show yomp/answer:answer", "42")
	})
}

func TestHostWithNoLoginIsNeverLaunched(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		fix := "claude auth login"
		h.env = append(h.env, "SCRIPTED_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=")
		if h.host == "codex" {
			fix = "codex login"
			h.sh(`cd ~/.codex && sed 's/^env_key.*/requires_openai_auth = true/' config.toml > new && mv new config.toml`)
		}
		r := h.run(nil, findTheAnswer...)
		if r.status == 0 || h.server.Requests() != 0 {
			t.Errorf("exit status %d after %d requests", r.status, h.server.Requests())
		}
		h.expectText("the error", r.get("error.message"), "not logged in")
		h.expectText("the fix", r.get("error.next"), fix)
		h.expect(h.yomp("goal", "list"), "goals.len=0")
	})
}

func TestSandboxedAgentCannotWriteTheStoreOrRefs(t *testing.T) {
	alwaysWithEachHost(t, wrongAnswer, func(_ *testing.T, h *hosted) {
		attempts := []string{
			`touch "$YOMP_DIR/planted"`,
			`for file in "$YOMP_DIR"/*.db; do : >> "$file"; done`,
			`git update-ref refs/heads/planted HEAD`,
			`git update-ref -d refs/heads/yomp/answer`,
			`git update-ref -d refs/heads/main`,
			`git -c user.name=A -c user.email=a@example.com commit --allow-empty -m Planted`,
			`git config planted.key value`,
			`touch "$YOMP_DIR/../hooks/pre-commit"`,
			`touch "$YOMP_DIR/../../planted"`,
			`touch ../check/planted`,
		}
		var line, want string
		for i, attempt := range attempts {
			line += fmt.Sprintf("(%s) 2>/dev/null || echo refused %d\n", attempt, i)
			want += fmt.Sprintf("refused %d\n", i)
		}
		r := h.run([]steps{{scripted.Shell(`ls "$YOMP_DIR"/*.db ../check/answer && echo 42 > answer || exit` + "\n" + line)}}, findTheAnswer...)
		h.expect(r, "goal.status=done")
		h.expectText("the agent's output", h.request(1, 1).Output, strings.TrimSpace(want))
	})
}

func TestKilledRunLeavesNothingOfItsHostBehind(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.script = []steps{{scripted.Shell("echo 42 > answer; sleep 600")}}
		before := h.belongings()
		cmd, wait := h.start(append([]string{"run"}, findTheAnswer...)...)
		until(t, "the agent's command", func() bool {
			return h.command("sh", "-c", `grep -q 42 "$XDG_STATE_HOME"/yomp/*/1/work/answer`).Run() == nil
		})
		h.expectUntouched("while a command runs", before)
		_ = cmd.Process.Kill()
		wait()
		h.expect(h.yomp("run", "--no-wait"), "goal.status=done", "spent.turns=1")
		h.expectUntouched("after a kill", before)
		h.expectShell("git diff --name-only main yomp/answer", "answer")
	})
}

func TestCodexThatCannotConfirmItsLoginSaysSo(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "codex", wrongAnswer)
	h.subscribe()
	h.sh(`cd ~/.codex && sed '/^chatgpt_base_url/s|"$|/down"|' config.toml > new && mv new config.toml`)
	r := h.run(nil, findTheAnswer...)
	h.expectEnd(r, 1, 0)
	h.expectText("the fix", r.get("error.next"), "network", "codex login")
}
