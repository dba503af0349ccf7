package host_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// TestMain lets the test binary stand in for yomp's MCP server, and for a yomp that is killed.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "talk") {
		talkUntilKilled()
	}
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
	talking bool       // whether the replies go in order, whatever is asked
	log     *proc.Tail // of the last launch
	cancel  func()     // stops the current launch
	replies []scripted.Reply
	asked   []scripted.Request // in the last launch
	events  []host.Event
}

// eachHost runs a test on every host that has what it needs. Pi and Gemini CLI take
// seconds to start, so theirs are among the slow tests.
func eachHost(t *testing.T, test func(*rig), needs ...ability) {
	onHosts(t, []string{"pi", "gemini"}, test, needs...)
}

// alwaysEachHost runs a test on every host by default too.
func alwaysEachHost(t *testing.T, test func(*rig)) { onHosts(t, nil, test) }

func onHosts(t *testing.T, slow []string, test func(*rig), needs ...ability) {
	t.Parallel()
	for name, subject := range hosts {
		if !slices.ContainsFunc(needs, func(a ability) bool { return slices.Contains(subject.lacks, a) }) {
			t.Run(name, func(t *testing.T) {
				if slices.Contains(slow, name) {
					testkit.Slow(t)
				}
				t.Parallel()
				test(newRig(t, name))
			})
		}
	}
}

func (r *rig) has(a ability) bool { return !slices.Contains(hosts[r.name].lacks, a) }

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
		Tools: host.Tools{Command: self, Args: []string{"serve-mcp"}, Env: []string{"YOMP_TURN_ID", "YOMP_DATABASE_URL"}},
	}
	if r.has(confinement) && !r.has(ownSandbox) {
		if confine.Mechanism() == "" {
			testkit.Missing(t, "nothing can confine here")
		}
		// The rig and the home lie in temporary folders, which would be open.
		r.launch.Protected = []string{root, proc.Getenv(r.launch.Env, "HOME")}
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
	if r.talking {
		request.Step = len(r.asked)
	} else if strings.TrimSpace(request.Prompt) != r.launch.Brief {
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

func (r *rig) runUntil(stop func(host.Event) bool, replies ...scripted.Reply) host.Result {
	r.Helper()
	return r.drive(hosts[r.name].Run, stop, replies...)
}

// drive holds every launch to exact usage.
func (r *rig) drive(run func(context.Context, host.Launch, func(host.Event)) host.Result, stop func(host.Event) bool, replies ...scripted.Reply) host.Result {
	r.Helper()
	r.mu.Lock()
	r.replies, r.asked, r.events = replies, nil, nil
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	r.cancel = cancel
	log := proc.NewTail(1 << 20)
	r.log = log
	launch, before := r.launch, r.server.Served()
	launch.Log = log
	result := run(ctx, launch, func(e host.Event) {
		r.events = append(r.events, e)
		if stop(e) {
			cancel()
		}
	})
	if ctx.Err() == context.DeadlineExceeded {
		r.Fatalf("timed out: %+v, %+v\n%s", result, result.Failure, log)
	}
	if result.Usage.Tokens == nil {
		// Only a failed launch may leave it unknown: one that was served nothing, or whose host counts at the end.
		if result.Failure == nil || r.has(liveUsage) && r.server.Served() != before {
			r.Fatalf("no usage: %+v, %+v\n%s", result, result.Failure, log)
		}
		return result
	}
	if r.name == "claude" && strings.Contains(log.String(), `"aborted":true`) { // it adds an estimate for the words that were cut short
		before.Output -= result.Usage.Tokens.Output
	}
	if served := r.server.Served(); before.Plus(*result.Usage.Tokens) != served {
		r.Errorf("usage %+v, but the server went from %+v to %+v", *result.Usage.Tokens, before, served)
	}
	if usd := result.Usage.USD; (usd != nil) != r.has(dollars) || usd != nil && (*usd > 0) != (result.Usage.Tokens.Total() > 0) {
		r.Errorf("dollars: %v for %+v", usd, *result.Usage.Tokens)
	}
	return result
}

// underWay reports an event that shows that the model has answered. Where usage is
// live it must be that, or a launch that waits for this never ends.
func (r *rig) underWay(e host.Event) bool {
	if r.has(liveUsage) {
		return e.Usage != nil && e.Usage.Tokens.Total() > 0
	}
	return e.Activity != ""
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

func (r *rig) expectEvent(want host.Event) {
	r.Helper()
	if !slices.ContainsFunc(r.events, func(e host.Event) bool {
		return want.Thread != "" && e.Thread == want.Thread || want.Activity != "" && strings.HasPrefix(e.Activity, want.Activity) ||
			want.Usage != nil && reflect.DeepEqual(e.Usage, want.Usage)
	}) {
		r.Errorf("no event %+v in %+v", want, r.events)
	}
}

// files lists all but the repository's own .git and the worktrees' pointers to it.
func (r *rig) files() string {
	return r.sh(`find . -mindepth 2 -name .git ! -path './cache/*' -prune -o -print | sort`)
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

func (r *rig) expectUnavailable(env []string, fix string) {
	r.Helper()
	if _, err := hosts[r.name].Probe(r.Context(), env); !model.Is(err, model.Unavailable) || !strings.Contains(model.AsError(err).Next, fix) {
		r.Errorf("got %#v, want the fix %q", err, fix)
	}
}

func note(text string) scripted.Reply { return scripted.Tool("note", map[string]string{"text": text}) }
