package host_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/host"
	"yomp/internal/host/acp"
	"yomp/internal/host/claude"
	"yomp/internal/host/codex"
	"yomp/internal/host/pi"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

var hosts = map[string]host.Host{"codex": codex.Host{}, "claude": claude.Host{}, "pi": pi.Host{}, "gemini": acp.Host{Line: "gemini --acp"}}

// TestMain lets the test binary stand in for yomp's MCP server.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, "serve-mcp") {
		os.Exit(m.Run())
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var call struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ Text string } }
		}
		if in.Decode(&call) != nil {
			return
		}
		answer := map[string]string{
			"initialize": `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"yomp","version":"1"}}`,
			"tools/list": `"result":{"tools":[{"name":"note","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}]}`,
			"tools/call": fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}]}`, call.Params.Arguments.Text+" in "+os.Getenv("YOMP_TURN_ID")),
		}[call.Method]
		if store := os.Getenv("YOMP_DATABASE_URL"); store != "" && call.Method == "tools/call" {
			_ = os.WriteFile(store, []byte(call.Params.Arguments.Text), 0o644)
		}
		if call.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", call.ID, cmp.Or(answer, `"error":{"code":-32601,"message":"unknown"}`))
		}
	}
}

// rig is a real host, a linked worktree and a scripted model.
type rig struct {
	*testing.T
	name   string
	server *scripted.Server
	launch host.Launch
	root   string // holds the repository, the worktree and a cache

	mu      sync.Mutex
	replies []scripted.Reply
	asked   []scripted.Request // in the last launch
	events  []host.Event
}

// eachHost is for the hosts that have a sandbox, a subscription and subagents.
func eachHost(t *testing.T, test func(*rig)) { onHosts(t, test, "codex", "claude") }

func onHosts(t *testing.T, test func(*rig), names ...string) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, name))
		})
	}
}

func newRig(t *testing.T, name string) *rig {
	if runtime.GOOS == "linux" {
		testkit.Need(t, "bwrap", "socat")
	}
	// Codex's sandbox opens /tmp, where nothing could be seen to be refused.
	root, err := os.MkdirTemp("/var/tmp", "yomp (test) é")
	if err != nil {
		testkit.Missing(t, "no folder outside /tmp: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	r := &rig{T: t, name: name, root: root}
	r.server = scripted.Start(t, r.answer)
	self, _ := os.Executable()
	r.launch = host.Launch{
		Dir:   filepath.Join(root, "worktree"),
		Brief: "Fix it.",
		Env:   append(r.server.Env(t, name), "YOMP_TURN_ID=t7"),
		Tools: host.Tools{Command: self, Args: []string{"serve-mcp"}, Env: []string{"YOMP_TURN_ID"}},
	}
	r.sh(`mkdir cache repo; cd repo; git init -q; git -c user.name=a -c user.email=a@example.com commit -qm start --allow-empty
		git worktree add -q ../worktree`)
	return r
}

func (r *rig) sh(line string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = r.root, r.launch.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// answer gives a subagent, whose prompt is not the brief, one reply.
func (r *rig) answer(request scripted.Request) scripted.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.TrimSpace(request.Prompt) != r.launch.Brief {
		return scripted.Say("Helped.")
	}
	r.asked = append(r.asked, request)
	if request.Step >= len(r.replies) {
		return scripted.Say("Done.")
	}
	return r.replies[request.Step]
}

func (r *rig) run(replies ...scripted.Reply) host.Result {
	r.Helper()
	return r.runUntil(func(host.Event) bool { return false }, replies...)
}

// runUntil holds every launch to exact usage.
func (r *rig) runUntil(stop func(host.Event) bool, replies ...scripted.Reply) host.Result {
	r.Helper()
	r.mu.Lock()
	r.replies, r.asked, r.events = replies, nil, nil
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	var log strings.Builder
	launch, before := r.launch, r.server.Served()
	launch.Log = &log
	result := hosts[r.name].Run(ctx, launch, func(e host.Event) {
		r.events = append(r.events, e)
		if stop(e) {
			cancel()
		}
	})
	if r.name == "gemini" && result.Failure != nil && result.Usage.Tokens == nil && ctx.Err() != context.DeadlineExceeded {
		return result // it counts only a prompt that it finishes
	}
	if ctx.Err() == context.DeadlineExceeded || result.Usage.Tokens == nil {
		r.Fatalf("timed out or no usage: %+v, %+v\n%s", result, result.Failure, &log)
	}
	if served := r.server.Served(); before.Plus(*result.Usage.Tokens) != served {
		r.Errorf("usage %+v, but the server went from %+v to %+v", *result.Usage.Tokens, before, served)
	}
	if usd := result.Usage.USD; (usd != nil) != (r.name == "claude" || r.name == "pi") || usd != nil && (*usd > 0) != (result.Usage.Tokens.Total() > 0) {
		r.Errorf("dollars: %v for %+v", usd, *result.Usage.Tokens)
	}
	return result
}

func (r *rig) expect(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s: got %+v, want %+v\nrequests: %+v", what, got, want, r.asked)
	}
}

func (r *rig) expectClass(result host.Result, want host.Class) {
	r.Helper()
	if f := result.Failure; f == nil || f.Class != want || f.Message == "" {
		r.Fatalf("failure %+v, want %s", f, want)
	}
}

// expectOutput looks at the result of the nth reply, from 1.
func (r *rig) expectOutput(n int, want string) {
	r.Helper()
	if len(r.asked) <= n || !strings.Contains(r.asked[n].Output, want) {
		r.Errorf("no %q after reply %d: %+v", want, n, r.asked)
	}
}

// files lists all but the repository's own .git and the worktrees' pointers to it.
func (r *rig) files() string {
	return r.sh(`find . -mindepth 2 -name .git ! -path './cache/*' -prune -o -print | sort`)
}

func TestWorkAndResume(t *testing.T) {
	eachHost(t, func(r *rig) {
		const makeFolder = `mkdir "sub"; cd 'sub'; echo $PWD \!`
		const settings = "cat ~/.codex/*.toml ~/.claude/settings*.json 2>/dev/null || true"
		defer func(before string) { r.expect("the user's settings", r.sh(settings), before) }(r.sh(settings))
		first := r.run(scripted.Shell(makeFolder), scripted.Shell(`echo "$PATH"; touch "`+r.launch.Dir+`/sub/made"`),
			scripted.Tool("note", map[string]string{"text": "hello"}))
		r.expect("result", []any{first.Message, first.Failure}, []any{"Done.", (*host.Failure)(nil)})
		r.expect("files", r.files(), "./worktree/sub ./worktree/sub/made")
		r.expectOutput(2, r.sh(`echo "$PATH"`))
		r.expectOutput(3, "hello in t7")
		for _, want := range []host.Event{{Thread: first.Thread}, {Activity: makeFolder}, {Activity: "yomp note"}, {Usage: &first.Usage}} {
			if !slices.ContainsFunc(r.events, func(e host.Event) bool { return reflect.DeepEqual(e, want) }) {
				r.Errorf("no event %+v in %+v", want, r.events)
			}
		}

		r.sh("git -C repo worktree add -q ../next")
		r.launch.Dir, r.launch.Thread, r.launch.Brief = filepath.Join(r.root, "next"), first.Thread, "Go on."
		second := r.run(scripted.Shell("touch again ../worktree/old"), scripted.Tool("note", map[string]string{"text": "again"}))
		r.expect("resumed", []any{second.Thread, r.asked[0].Resumed, second.Failure}, []any{first.Thread, true, first.Failure})
		r.expect("files", r.files(), "./next/again ./worktree/sub ./worktree/sub/made")
		r.expectOutput(2, "again in t7")
	})
}

func TestLostThreadStartsAfresh(t *testing.T) {
	eachHost(t, func(r *rig) {
		for _, lost := range []string{"11111111-1111-4111-8111-111111111111", "--another host's"} {
			r.launch.Thread = lost
			result := r.run()
			if result.Failure != nil || result.Thread == "" || result.Thread == lost || len(r.asked) != 1 || r.asked[0].Resumed {
				r.Errorf("%s: %+v after %+v", lost, result, r.asked)
			}
		}
	})
}

func TestSandbox(t *testing.T) {
	eachHost(t, func(r *rig) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
		defer site.Close()
		testkit.Need(r, "curl")
		// Claude Code's sandbox reaches the outside only through its proxy.
		fetch := scripted.Shell("curl -s -m 5 --noproxy '' " + site.URL)
		write := scripted.Shell(`touch a ../cache/b ../repo/c; git branch d; echo tried`)

		r.launch.ReadOnly = true
		r.run(write, r.edit("e"), scripted.Tool("note", map[string]string{"text": "verdict"}))
		r.expectOutput(1, "tried")
		r.expectOutput(3, "verdict in t7")
		r.expect("read-only", r.files(), "")

		r.launch.ReadOnly = false
		r.run(write, r.edit("e"), r.edit("../repo/f"), fetch)
		r.expect("by default", r.files(), "./worktree/a ./worktree/e")
		r.expect("network", strings.Contains(r.asked[4].Output, "reached"), false)

		r.launch.Writable, r.launch.Network = []string{filepath.Join(r.root, "cache")}, true
		r.run(write, fetch)
		r.expect("with a cache", r.files(), "./cache/b ./worktree/a ./worktree/e")
		r.expect("branches", r.sh("git -C repo branch --list d"), "")
		r.expectOutput(2, "reached")
	})
}

// edit creates a file with the host's own editing tool.
func (r *rig) edit(path string) scripted.Reply {
	if r.name == "codex" {
		return scripted.Shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + path + "\n+text\n*** End Patch\nEND")
	}
	if r.name == "pi" {
		return scripted.Builtin("write", map[string]string{"path": path, "content": "text"})
	}
	tool := map[string]string{"claude": "Write", "gemini": "write_file"}[r.name]
	return scripted.Builtin(tool, map[string]string{"file_path": filepath.Join(r.launch.Dir, path), "content": "text"})
}

// What git sees during a command is what would be saved if the machine stopped then.
func TestGitSeesNoPlaceholders(t *testing.T) {
	eachHost(t, func(r *rig) {
		r.run(scripted.Shell(`touch made; echo "<$(git status --porcelain 2>&1)>"`))
		r.expectOutput(1, "<?? made>")
	})
}

func TestClaudeObeysTheCheckoutsLocalRefusals(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.sh(`mkdir repo/.claude; echo '{"permissions":{"deny":["Bash(touch a)"],"ask":["Bash(touch b)"]}}' > repo/.claude/settings.local.json`)
	r.run(scripted.Shell("touch a"), scripted.Shell("touch b"), scripted.Shell("touch c"))
	r.expect("files", r.files(), "./repo/.claude ./repo/.claude/settings.local.json ./worktree/c")
}

func TestKilledHostIsCountedAndClearedUp(t *testing.T) {
	eachHost(t, func(r *rig) {
		r.launch.Mark, r.launch.Writable = r.root, []string{filepath.Join(r.root, "cache")}
		const repository = "find repo/.git | sort; cat worktree/.git"
		defer func(before string) { r.expect("the repository", r.sh(repository), before) }(r.sh(repository))
		r.replies = []scripted.Reply{scripted.Shell("touch begun; sleep 600")}
		var once sync.Once
		result := hosts[r.name].Run(r.Context(), r.launch, func(e host.Event) {
			if e.Usage != nil && e.Usage.Tokens.Total() > 0 {
				once.Do(func() {
					r.sh("for i in $(seq 300); do [ -e worktree/begun ] || sleep 0.1; done")
					proc.EndMarked(r.launch.Mark)
				})
			}
		})
		r.expectClass(result, host.Crashed)
		r.expect("usage", result.Usage, model.Usage{Tokens: new(r.server.Served())})
		r.expect("files", r.files(), "./worktree/begun")
	})
}

func TestUnreachableServer(t *testing.T) {
	eachHost(t, func(r *rig) {
		gone := httptest.NewServer(nil)
		gone.Close()
		r.launch.Env = append(r.launch.Env, "ANTHROPIC_BASE_URL="+gone.URL)
		if r.name == "codex" {
			r.sh(`cd ~/.codex; sed 's|^base_url.*|base_url = "` + gone.URL + `"|' config.toml > new; mv new config.toml`)
		}
		r.expectClass(r.run(), host.Overloaded)
	})
}

func TestFailureClasses(t *testing.T) {
	eachHost(t, func(r *rig) {
		reset := time.Unix(time.Now().Add(3*time.Hour).Unix(), 0)
		limited := r.run(scripted.Shell("true"), scripted.UsageLimit(reset))
		r.expectClass(limited, host.UsageLimit)
		r.expect("reset", limited.Failure.ResetAt, reset)

		// Each failure must be judged alone, though the thread's log holds the earlier ones.
		r.launch.Thread = limited.Thread
		for status, want := range map[int]host.Class{400: host.Crashed, 401: host.NoLogin, 429: host.Overloaded, 500: host.Overloaded} {
			r.launch.Brief = fmt.Sprint("Try ", status)
			r.expectClass(r.run(scripted.Fail(status)), want)
		}
		r.launch.Thread = ""
		r.expectClass(r.run(scripted.ContextFull()), host.ContextFull)
	})
}

func TestStop(t *testing.T) {
	eachHost(t, func(r *rig) {
		// Usage must arrive while the host still runs, or these launches never end.
		spent := func(e host.Event) bool { return e.Usage != nil && e.Usage.Tokens.Total() > 0 }
		waiting := r.runUntil(spent, scripted.Shell("true"), scripted.Hang())
		r.expectClass(waiting, host.Stopped)

		r.launch.Thread, r.launch.Brief = waiting.Thread, "Go on."
		working := r.runUntil(spent, scripted.Shell("trap '' TERM; sleep 600"))
		r.expectClass(working, host.Stopped)
		r.expect("thread", working.Thread, waiting.Thread)
		if usd := working.Usage.USD; usd != nil && *usd > 1.5**waiting.Usage.USD {
			r.Errorf("one more request cost $%v after $%v for the first", *usd, *waiting.Usage.USD)
		}
		r.expect("files", r.files(), "")
	})
}

func TestSubagentsAreCounted(t *testing.T) {
	eachHost(t, func(r *rig) {
		spawn := scripted.Builtin("Task", map[string]string{"description": "help", "prompt": "Help.", "subagent_type": "general-purpose"})
		if r.name == "codex" {
			spawn = scripted.Builtin("collaboration.spawn_agent", map[string]string{"task_name": "help", "message": "Help.", "fork_turns": "none"})
		}
		// Stopping leaves the logs as the only source.
		both := func(e host.Event) bool {
			return e.Usage != nil && r.server.Requests() == 3 && *e.Usage.Tokens == r.server.Served() && e.Usage.Tokens.Input > 2000
		}
		r.expectClass(r.runUntil(both, spawn, scripted.Hang()), host.Stopped)
	})
}

func TestProbe(t *testing.T) {
	eachHost(t, func(r *rig) {
		key := map[string]string{"codex": "SCRIPTED_KEY", "claude": "CLAUDE_CODE_OAUTH_TOKEN"}[r.name]
		info, err := hosts[r.name].Probe(r.Context(), r.launch.Env)
		if err != nil || !strings.ContainsAny(info.Program, "0123456789") || !strings.Contains(info.Billing, key) ||
			!strings.Contains(info.Sandbox, "own") || !info.Confined || info.Priced != (r.name == "claude") || info.Windows != (r.name == "claude") {
			r.Errorf("%+v, %v", info, err)
		}

		loggedOut := append(slices.Clip(r.launch.Env), key+"=")
		r.expectUnavailable(loggedOut, map[string]string{"codex": key, "claude": "claude auth login"}[r.name])
		r.expectUnavailable(append(slices.Clip(r.launch.Env), "PATH="+r.root), "npm install")

		paid := "ANTHROPIC_API_KEY"
		if r.name == "codex" {
			paid = "CODEX_API_KEY"
			r.sh(`cd ~/.codex; sed 's/^env_key.*/requires_openai_auth = true/' config.toml > new; mv new config.toml`)
			r.expectUnavailable(loggedOut, "codex login")
		}
		info, err = hosts[r.name].Probe(r.Context(), append(r.launch.Env, paid+"=dummy"))
		if err != nil || !strings.Contains(info.Billing, "paid by the token, because "+paid) || info.Windows {
			r.Errorf("%+v, %v", info, err)
		}
		r.expect("model requests", r.server.Requests(), 0)
	})
}

func (r *rig) expectUnavailable(env []string, fix string) {
	r.Helper()
	if _, err := hosts[r.name].Probe(r.Context(), env); !model.Is(err, model.Unavailable) || !strings.Contains(model.AsError(err).Next, fix) {
		r.Errorf("got %#v, want the fix %q", err, fix)
	}
}
