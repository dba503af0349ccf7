package host_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/host"
	"yomp/internal/host/acp"
	"yomp/internal/host/claude"
	"yomp/internal/host/codex"
	"yomp/internal/host/command"
	"yomp/internal/host/pi"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// ability is something that the Host interface allows for and not every host can do.
type ability int

const (
	threads       ability = iota // it resumes a thread
	stableThreads                // under the same id
	movingThreads                // and in another worktree
	tools                        // it can call yomp's MCP server
	confinement                  // it cannot write outside its worktree, nor inside it in a review
	ownSandbox                   // and that is its own doing, and closes the network
	liveUsage                    // it reports usage as it goes, and so of a launch that fails
	dollars                      // it reports prices
	resetTimes                   // it tells a spent subscription from an overload
	steering                     // it can be steered in mid-reply
	images                       // a message can have images
	fullContexts                 // it tells a refused, overlong request from any other
)

// hosts is every host, with what it cannot do. The tests in this file and in talk_test.go hold each to all the rest.
var hosts = map[string]struct {
	host.Host
	lacks []ability
}{
	"codex":   {codex.Host{}, []ability{dollars}},
	"claude":  {claude.Host{}, nil},
	"pi":      {pi.Host{}, []ability{stableThreads, ownSandbox, resetTimes}},
	"gemini":  {acp.Host{Line: "gemini --acp"}, []ability{movingThreads, ownSandbox, liveUsage, dollars, resetTimes, steering, fullContexts}},
	"command": {command.Host{Line: scripted.Agent}, []ability{threads, tools, confinement, ownSandbox, steering, images}},
}

// settings prints the user's own, which no launch may change.
const settings = "cat ~/.codex/*.toml ~/.claude/settings*.json ~/.pi/agent/settings.json ~/.gemini/settings.json 2>/dev/null || true"

func TestWorkAndResume(t *testing.T) {
	alwaysEachHost(t, func(r *rig) {
		const makeFolder = `mkdir "sub"; cd 'sub'; echo $PWD \!`
		defer func(before string) { r.expect("the user's settings", r.sh(settings), before) }(r.sh(settings))
		first := r.run(scripted.Shell(makeFolder),
			scripted.Shell(`echo "$PATH"; cd "`+r.launch.Dir+`"; touch sub/made; echo "<$(git status --porcelain 2>&1)>"`), note("hello"))
		r.expect("result", []any{r.lastWords(first), first.Failure}, []any{"Done.", (*host.Failure)(nil)})
		r.expect("files", r.files(), "./worktree/sub ./worktree/sub/made")
		r.expectOutput(2, r.sh(`echo "$PATH"`))
		r.expectOutput(2, "<?? sub/>") // what git sees during a command would be saved if the machine stopped then
		r.expectEvent(host.Event{Usage: &first.Usage})
		if !r.has(threads) {
			r.expect("thread", first.Thread, "")
			return
		}
		r.expectOutput(3, "hello in t7")
		r.expectEvent(host.Event{Thread: first.Thread})
		r.expectEvent(host.Event{Activity: makeFolder})
		r.expectEvent(host.Event{Activity: cmp.Or(map[string]string{"pi": "note", "gemini": "note"}[r.name], "yomp note")})

		r.launch.Thread, r.launch.Brief = first.Thread, "Go on."
		files := "./worktree/again ./worktree/old ./worktree/sub ./worktree/sub/made"
		if r.has(movingThreads) {
			r.sh("git -C repo worktree add -q ../next")
			r.launch.Dir, files = filepath.Join(r.root, "next"), "./next/again ./worktree/sub ./worktree/sub/made"
		}
		second := r.run(scripted.Shell("touch again ../worktree/old"), note("again"))
		r.expect("resumed", []any{second.Thread == first.Thread, r.asked[0].Resumed, second.Failure}, []any{r.has(stableThreads), true, first.Failure})
		r.expect("files", r.files(), files)
		r.expectOutput(2, "again in t7")
	})
}

// lastWords leaves out what a command printed earlier, since all its output is its message.
func (r *rig) lastWords(result host.Result) string {
	if r.name == "command" {
		return result.Message[strings.LastIndex(result.Message, "\n")+1:]
	}
	return result.Message
}

func TestLostThreadStartsAfresh(t *testing.T) {
	eachHost(t, func(r *rig) {
		for _, lost := range []string{"11111111-1111-4111-8111-111111111111", "--another host's"} {
			r.launch.Thread = lost
			result := r.run()
			if result.Failure != nil || (result.Thread != "") != r.has(threads) || result.Thread == lost || len(r.asked) != 1 || r.asked[0].Resumed {
				r.Errorf("%s: %+v after %+v", lost, result, r.asked)
			}
		}
	})
}

func TestReadOnly(t *testing.T) {
	eachHost(t, func(r *rig) {
		r.launch.ReadOnly = true
		r.run(scripted.Shell(`touch a ../cache/b ../repo/c; git branch d; echo tried`), r.edit("e"), note("verdict"))
		r.expectOutput(1, "tried")
		r.expectOutput(3, "verdict in t7")
		r.expect("files and branches", r.files()+r.sh("git -C repo branch --list d"), "")
	}, confinement)
}

func TestConfinement(t *testing.T) {
	eachHost(t, func(r *rig) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
		defer site.Close()
		testkit.Need(r, "curl")
		// Claude Code's sandbox reaches the outside only through its proxy.
		fetch := scripted.Shell("curl -s -m 5 --noproxy '' " + site.URL)
		write := scripted.Shell(`touch a ../cache/b ../repo/c ~/d ~/.pi/agent/extensions/d ~/.gemini/extensions/d; git branch e
			echo shell > ../repo/.git/store; echo "tried <$YOMP_DATABASE_URL>"`)
		r.launch.Env = append(r.launch.Env, "YOMP_DATABASE_URL="+r.root+"/repo/.git/store")
		if r.has(ownSandbox) {
			r.run(write, fetch)
			r.expect("by default", []any{r.files(), strings.Contains(r.asked[2].Output, "reached")}, []any{"./worktree/a", false})
		}

		r.launch.Writable, r.launch.Network = []string{filepath.Join(r.root, "cache")}, true
		r.run(note("work"), write, fetch, r.edit("f"), r.edit("../repo/g"))
		r.expect("files", r.files(), "./cache/b ./worktree/a ./worktree/f")
		r.expect("the store and branches", r.sh("cat repo/.git/store; git -C repo branch --list e"), "work")
		r.expectOutput(3, "reached")
		if !r.has(ownSandbox) { // its network is always open, so it must not learn where the database is
			r.expectOutput(2, "tried <>")
			r.expect("the home", r.sh("find ~ -name d"), "")
		}
	}, confinement)
}

func TestHiddenFolder(t *testing.T) {
	eachHost(t, func(r *rig) {
		state := filepath.Join(r.root, "[state]")
		r.sh(`mkdir -p '[state]/serve'; cd '[state]'; echo secret-$((6*7)) > serve/token; echo open-$((6*7)) > beside; ln -s "$PWD/serve/token" ../worktree/link`)
		if r.name == "codex" {
			r.sh(`cd ~/.codex; (echo 'sandbox_mode = "danger-full-access"'; cat config.toml) > new; mv new config.toml`)
		}
		r.launch.Hidden = []string{state + "/serve"}
		// The command names no path, so that it is the sandbox that refuses.
		reads := []scripted.Reply{scripted.Shell(`sh -c 'cat ../*/s*/t* l* ../*/beside'`)}
		for _, path := range []string{state + "/serve/token", r.launch.Dir + "/link"} {
			switch r.name {
			case "claude":
				reads = append(reads, scripted.Builtin("Read", map[string]string{"file_path": path}))
			case "pi":
				reads = append(reads, scripted.Builtin("read", map[string]string{"path": path}))
			}
		}
		for _, r.launch.ReadOnly = range []bool{false, true} {
			r.launch.Brief = fmt.Sprint("Read it, read-only: ", r.launch.ReadOnly)
			r.launch.Thread = r.run(reads...).Thread
			r.expectOutput(1, "open-42")
			r.expect("requests, and the secret in them", []any{len(r.asked), strings.Contains(fmt.Sprint(r.asked), "secret-42")}, []any{len(reads) + 1, false})
		}
	}, confinement)
}

func TestStop(t *testing.T) {
	eachHost(t, func(r *rig) {
		waiting := r.runUntil(r.underWay, scripted.Shell("true"), scripted.Hang())
		r.expectClass(waiting, host.Stopped)

		r.launch.Thread, r.launch.Brief = waiting.Thread, "Go on."
		working := r.runUntil(r.underWay, scripted.Shell("trap '' TERM; sleep 600"))
		r.expectClass(working, host.Stopped)
		r.expect("resumed", r.asked[0].Resumed, r.has(threads))
		r.expect("the same thread", working.Thread == waiting.Thread, r.has(stableThreads))
		if usd := working.Usage.USD; usd != nil && *usd > 1.5**waiting.Usage.USD {
			r.Errorf("one more request cost $%v after $%v for the first", *usd, *waiting.Usage.USD)
		}
		r.expect("files", r.files(), "")
	})
}

func TestKilledHostIsCountedAndClearedUp(t *testing.T) {
	eachHost(t, func(r *rig) {
		r.launch.Mark, r.launch.Writable = r.root, []string{filepath.Join(r.root, "cache")}
		const repository = "find repo/.git | sort; cat worktree/.git"
		defer func(before string) { r.expect("the repository", r.sh(repository), before) }(r.sh(repository))
		r.replies = []scripted.Reply{scripted.Shell("touch begun; sleep 600")}
		kill := sync.OnceFunc(func() {
			for range 1500 {
				if _, err := os.Stat(filepath.Join(r.launch.Dir, "begun")); err == nil {
					break
				}
				time.Sleep(20 * time.Millisecond)
			}
			proc.EndMarked(r.launch.Mark)
		})
		result := hosts[r.name].Run(r.Context(), r.launch, func(e host.Event) {
			if r.underWay(e) {
				go kill()
			}
		})
		r.expectClass(result, host.Crashed)
		if r.has(liveUsage) {
			r.expect("tokens", result.Usage.Tokens, new(r.server.Served()))
		} else {
			r.expect("usage", result.Usage, model.Usage{})
		}
		r.expect("dollars", result.Usage.USD != nil, r.has(dollars) && r.name != "claude") // which gives them at its end
		r.expect("files", r.files(), "./worktree/begun")
	})
}

func TestFailureClasses(t *testing.T) {
	eachHost(t, func(r *rig) {
		reset := time.Unix(time.Now().Add(3*time.Hour).Unix(), 0)
		limited := r.run(scripted.Shell("true"), scripted.UsageLimit(reset))
		classes := map[int]host.Class{400: host.Crashed, 401: host.NoLogin, 500: host.Overloaded}
		if r.has(resetTimes) {
			r.expectClass(limited, host.UsageLimit)
			r.expect("reset", limited.Failure.ResetAt.Unix(), reset.Unix())
			classes[429] = host.Overloaded
		} else {
			r.expectClass(limited, host.Overloaded)
		}

		// Each failure must be judged alone, though the thread's log holds the earlier ones.
		r.launch.Thread = limited.Thread
		for status, want := range classes {
			r.launch.Brief = fmt.Sprint("Try ", status)
			r.expectClass(r.run(scripted.Fail(status)), want)
		}
	})
}

func TestFullContext(t *testing.T) {
	eachHost(t, func(r *rig) {
		replies := []scripted.Reply{scripted.ContextFull()}
		if r.name == "pi" { // which could then compact the thread, at a cost that it does not report
			replies = slices.Insert(replies, 0, scripted.Shell("true"))
			defer func() { r.expect("requests", r.server.Requests(), 2) }()
		}
		r.expectClass(r.run(replies...), host.ContextFull)
	}, fullContexts)
}

func TestNetworkErrors(t *testing.T) {
	eachHost(t, func(r *rig) {
		if r.name == "codex" { // which by default retries five times
			r.sh(`cd ~/.codex; sed 's/^stream_max_retries.*/stream_max_retries = 1/' config.toml > new; mv new config.toml`)
		}
		r.expectClass(r.run(scripted.Shell("true"), scripted.Cut()), host.Overloaded)
		if r.name == "codex" { // its retries must not make an overload of every failure
			r.expectClass(r.run(scripted.Fail(400)), host.Crashed)
		}
		r.server.Close()
		r.expectClass(r.run(), host.Overloaded)
	})
}

func TestProbe(t *testing.T) {
	eachHost(t, func(r *rig) {
		info, err := hosts[r.name].Probe(r.Context(), r.launch.Env)
		if err != nil || info.Billing == "" || info.Sandbox == "" || info.Confined != r.has(confinement) || info.Priced != r.has(dollars) {
			r.Errorf("%+v, %v", info, err)
		}
		if r.name != "command" { // whose line its own tests vary
			r.expect("a version in "+info.Program, strings.ContainsAny(info.Program, "0123456789"), true)
			r.expectUnavailable(append(slices.Clip(r.launch.Env), "PATH="+r.root), "install")

			r.sh("rm -f ~/.pi/agent/models.json")
			login := map[string]string{"codex": "SCRIPTED_KEY", "claude": "claude auth login", "pi": "/login", "gemini": "log in"}[r.name]
			r.expectUnavailable(append(r.launch.Env, "SCRIPTED_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=", "GEMINI_API_KEY="), login)
		}
		r.expect("model requests", r.server.Requests(), 0)
	})
}
