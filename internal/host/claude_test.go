package host_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

// newBoxedRig is Claude Code with no bwrap on its PATH, and a store in the repository.
func newBoxedRig(t *testing.T) *rig {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can lack the sandbox")
	}
	if confine.Mechanism() == "" {
		testkit.Missing(t, "this kernel has no Landlock")
	}
	t.Parallel()
	r := newRig(t, "claude")
	bin := t.TempDir()
	for program := range strings.FieldsSeq("claude node git sh bash env cat find grep mkdir rm sleep sort touch") {
		path, err := proc.LookPath(program, r.launch.Env)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, program))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	r.launch.Env = append(r.launch.Env, "PATH="+bin, "YOMP_DATABASE_URL="+r.root+"/repo/.git/store")
	// The rig lies in a temporary folder, which would be open.
	r.launch.Protected = []string{r.root}
	return r
}

func TestClaudeWithoutItsSandboxIsConfined(t *testing.T) {
	r := newBoxedRig(t)
	info, err := hosts[r.name].Probe(r.Context(), r.launch.Env)
	if err != nil || !info.Confined || !strings.Contains(info.Sandbox, "Landlock") || !strings.Contains(info.Sandbox, "bubblewrap") {
		r.Errorf("%+v, %v", info, err)
	}
	// Only Claude Code's own folders are open in a real home.
	r.launch.Protected = append(r.launch.Protected, proc.Getenv(r.launch.Env, "HOME"))
	write := scripted.Shell(`touch a ../cache/b ../repo/c ~/d; git branch e; echo shell > ../repo/.git/store; echo "tried <$YOMP_DATABASE_URL>"`)

	r.launch.ReadOnly = true
	r.run(note("verdict"), write, r.edit("f"))
	r.expectOutput(1, "verdict in t7")
	r.expectOutput(2, "tried <>")
	r.expect("read-only", r.files(), "")
	r.expect("the store", r.sh("cat repo/.git/store"), "verdict")

	r.launch.ReadOnly, r.launch.Writable = false, []string{filepath.Join(r.root, "cache")}
	first := r.run(note("work"), write, r.edit("f"), r.edit("../repo/g"))
	r.expect("failure", first.Failure, (*host.Failure)(nil))
	r.expect("files", r.files(), "./cache/b ./worktree/a ./worktree/f")
	r.expect("the store, branches and home", r.sh("cat repo/.git/store; git -C repo branch --list e; find ~ -name d"), "work")

	r.launch.Thread, r.launch.Brief = first.Thread, "Go on."
	second := r.runUntil(r.underWay, scripted.Shell("sleep 600"))
	r.expectClass(second, host.Stopped)
	r.expect("resumed", []any{second.Thread, r.asked[0].Resumed}, []any{first.Thread, true})

	r.launch.Writable = nil
	r.expectReply(r.talk("Tell me.", host.Talk{}, never, note("talk"), scripted.Shell("touch h; echo tried")), "Done.")
	r.expectOutput(1, "talk in t7")
	r.expectOutput(2, "tried")
	r.expect("files", r.files(), "./cache/b ./worktree/a ./worktree/f")
}

func TestConfinedClaudeCannotCustomiseLaterSessions(t *testing.T) {
	r := newBoxedRig(t)
	r.sh("mkdir -p ~/.claude/skills/own && cd ~/.claude && echo mine > CLAUDE.md && echo mine > status.sh && echo mine > skills/own/SKILL.md")
	result := r.run(scripted.Shell(`cd ~/.claude
		for file in CLAUDE.md status.sh settings.json skills/own/SKILL.md hooks/a commands/a.md agents/a.md plugins/a rules/a.md projects/a; do
			mkdir -p "./${file%/*}/" 2>/dev/null; echo planted-$((6*7)) > "$file"
		done; rm -rf skills CLAUDE.md`))
	r.expect("failure", result.Failure, (*host.Failure)(nil))
	r.expect("written", r.sh("cd ~/.claude && grep -rlx planted-42 ."), "./projects/a")
	r.expect("the user's own", r.sh("cd ~/.claude && cat CLAUDE.md status.sh skills/own/SKILL.md | grep -cx mine"), "3")
}

func TestClaudeWithABrokenSandboxIsConfined(t *testing.T) {
	r := newBoxedRig(t)
	bin := proc.Getenv(r.launch.Env, "PATH")
	for _, program := range []string{"bwrap", "socat"} {
		if err := os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\necho no namespaces >&2; exit 1"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if info, err := hosts[r.name].Probe(r.Context(), r.launch.Env); err != nil || !info.Confined || !strings.Contains(info.Sandbox, "no namespaces") {
		r.Errorf("%+v, %v", info, err)
	}
}

func TestClaudesSandboxKeepsProtectedPaths(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.sh("mkdir cache/kept")
	r.launch.Writable, r.launch.Protected = []string{r.root + "/cache"}, []string{r.root + "/cache/kept", r.root + "/cache/missing", r.root + "/repo"}
	r.run(scripted.Shell("touch a ../cache/b ../cache/kept/c"))
	r.expect("files", r.files(), "./cache/b ./cache/kept ./worktree/a")
}

func TestClaudeObeysTheCheckoutsLocalRefusals(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.sh(`mkdir repo/.claude; echo '{"permissions":{"deny":["Bash(touch a)"],"ask":["Bash(touch b)"]}}' > repo/.claude/settings.local.json`)
	r.run(scripted.Shell("touch a"), scripted.Shell("touch b"), scripted.Shell("touch c"))
	r.expect("files", r.files(), "./repo/.claude ./repo/.claude/settings.local.json ./worktree/c")
}

func TestClaudeStopsAtItsBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.launch.MaxUSD = 0.000001
	result := r.run(scripted.Shell("true"), scripted.Shell("true"))
	r.expectClass(result, host.Stopped)
	r.expect("message and requests", []any{strings.Contains(result.Failure.Message, "$0.000001"), len(r.asked)}, []any{true, 1})

	// What the thread cost before does not count against a later launch.
	r.launch.Thread, r.launch.Brief, r.launch.MaxUSD = result.Thread, "Go on.", 1.5**result.Usage.USD
	r.expect("within the budget", r.run().Failure, (*host.Failure)(nil))
}
