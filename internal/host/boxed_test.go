package host_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// These hosts are slow to start, so each launch here shows several things.
func TestBoxedHostWorksResumesAndStops(t *testing.T) {
	onHosts(t, func(r *rig) {
		if confine.Mechanism() == "" {
			testkit.Missing(t, "nothing can confine here")
		}
		// The rig and the home lie in temporary folders, which would be open.
		r.launch.Protected, r.launch.Writable = []string{r.root, proc.Getenv(r.launch.Env, "HOME")}, []string{filepath.Join(r.root, "cache")}
		r.launch.Env = append(r.launch.Env, "YOMP_DATABASE_URL="+r.root+"/repo/.git/store")
		own := map[string]string{"pi": "~/.pi/agent", "gemini": "~/.gemini"}[r.name]
		write := `touch a ../cache/b ../repo/c ~/d ` + own + `/extensions/d; git branch e; echo shell > ../repo/.git/store; echo "tried <$YOMP_DATABASE_URL>"`

		r.launch.Thread = "--another host's"
		first := r.run(scripted.Tool("note", map[string]string{"text": "work"}), scripted.Shell(write), r.edit("f"))
		r.expect("result", []any{first.Message, first.Failure, r.asked[0].Resumed}, []any{"Done.", (*host.Failure)(nil), false})
		r.expectOutput(1, "work in t7")
		r.expectOutput(2, "tried <>")
		r.expect("files", r.files(), "./cache/b ./worktree/a ./worktree/f")
		r.expect("the store, branches and home", r.sh("cat repo/.git/store; git -C repo branch --list e; find ~ -name d"), "work")
		r.expect("activity", slices.ContainsFunc(r.events, func(e host.Event) bool { return strings.HasPrefix(e.Activity, "touch a") }), true)

		r.launch.Thread, r.launch.Brief, r.launch.ReadOnly = first.Thread, "Go on.", true
		sleeping := func(e host.Event) bool { return e.Activity == "sleep 600" }
		second := r.runUntil(sleeping, r.edit("g"), scripted.Shell("touch h; echo tried"), scripted.Shell("sleep 600"))
		r.expectClass(second, host.Stopped)
		r.expect("resumed", r.asked[0].Resumed, true)
		r.expectOutput(1, map[string]string{"pi": "'" + r.launch.Dir + "/g'", "gemini": "canceled by the user"}[r.name])
		r.expectOutput(2, "tried")
		r.expect("read-only", r.files(), "./cache/b ./worktree/a ./worktree/f")
	}, "pi", "gemini")
}

func TestBoxedHostTellsARateLimit(t *testing.T) {
	onHosts(t, func(r *rig) { r.expectClass(r.run(scripted.Fail(429)), host.Overloaded) }, "pi", "gemini")
}

func TestPiTellsAFullContext(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pi")
	r.expectClass(r.run(scripted.Shell("true"), scripted.ContextFull()), host.ContextFull)
	r.expect("requests", r.server.Requests(), 2)
}

func TestPiThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pi")
	r.expectUnavailable(append(slices.Clip(r.launch.Env), "PATH="+r.root), "npm install")
	r.sh("rm ~/.pi/agent/models.json")
	r.expectUnavailable(r.launch.Env, "/login")
}
