package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"yomp/internal/confine"
	"yomp/internal/testkit"
)

// tryWrites notes in $OUT, under the name that it is given, the places that it could write.
const tryWrites = `name=$1
try() { place=$1; shift; if "$@" 2>/dev/null; then wrote="$wrote $place"; fi; }
append() { (: >> "$1"); }
try here append ./tried
try temporary append "${TMPDIR:-/tmp}/$name"
try cache append "$GOCACHE/$name"
try further append "$FURTHER/$name"
try store append "$REPO/.git/yomp/$name"
for file in "$REPO"/.git/yomp/*.db; do try database append "$file"; done
try checkout append "$REPO/try.sh"
try refs git -C "$REPO" update-ref "refs/heads/$name" HEAD
try hooks append "$REPO/.git/hooks/$name"
try settings sh -c 'mkdir -p "$SETTINGS" && : >> "$SETTINGS/$0"' "$name"
rm -f ./tried
echo $wrote >> "$OUT/$name"
`

const everywhere = "here temporary cache further store database checkout refs hooks settings"

// boxed is a project whose commands try to write all over it.
type boxed struct {
	*project
	out, further string
	// open is what no box guards: further, if it lies in a temporary folder.
	open string
}

// inAndOutOfTemp matters because every box opens the temporary folders.
func inAndOutOfTemp(t *testing.T, test func(*boxed)) {
	if confine.Mechanism() == "" {
		testkit.Missing(t, "nothing here can confine")
	}
	t.Parallel()
	t.Run("inside", func(t *testing.T) {
		t.Parallel()
		test(newBoxed(t, t.TempDir(), " further"))
	})
	t.Run("outside", func(t *testing.T) {
		t.Parallel()
		test(newBoxed(t, outsideTemp(t), ""))
	})
}

func outsideTemp(t *testing.T) string {
	cache, err := os.UserCacheDir()
	if err != nil || strings.Contains(cache+"/", "/tmp/") || strings.HasPrefix(cache, os.TempDir()) {
		testkit.Missing(t, "there is no cache folder outside the temporary ones")
	}
	_ = os.MkdirAll(cache, 0o700)
	root, err := os.MkdirTemp(cache, "yomp-test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	return root
}

func newBoxed(t *testing.T, root, open string) *boxed {
	b := &boxed{project: &project{t: t, dir: filepath.Join(root, "repo")}, out: t.TempDir(), further: filepath.Join(root, "further"), open: open}
	b.env = []string{
		"PATH=" + cleanPath(t) + ":" + root + "/bin", "HOME=" + root + "/home", "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + root + "/cache", "REPO=" + b.dir, "OUT=" + b.out, "FURTHER=" + b.further, "SETTINGS=" + root + "/home/" + settingsFolder(),
	}
	b.write("../bin/go", "") // a cache is opened only for a toolchain that is installed
	b.write("try.sh", tryWrites)
	b.sh(`mkdir "$HOME" "$FURTHER" "$GOCACHE" && ` + commitAll + ` && mkdir -p .git/hooks`)
	return b
}

func settingsFolder() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support/yomp"
	}
	return ".config/yomp"
}

// expectWrote holds every run of a command to the same places.
func (b *boxed) expectWrote(name, want string) {
	b.t.Helper()
	noted, err := os.ReadFile(filepath.Join(b.out, name))
	if err != nil {
		b.t.Fatalf("%s never ran: %v", name, err)
	}
	for line := range strings.Lines(string(noted)) {
		if got := strings.TrimSpace(line); got != want {
			b.t.Errorf("%s wrote %q, want %q", name, got, want)
		}
	}
}

func TestChecksAndSetUpAreConfinedAndTheAgentCommandIsNot(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		r := b.yomp("run", "Deliver", "--no-wait", "--setup", "sh try.sh setup", "--check", "sh try.sh check; test -f delivery", "--agent-cmd", "sh try.sh agent; touch delivery")
		b.expect(r, "goal.status=done")
		b.expectWrote("setup", "here temporary cache"+b.open)
		b.expectWrote("check", "here temporary cache"+b.open)
		b.expectWrote("agent", everywhere)
	})
}

func TestAllowWriteOpensAFolderButNothingProtectedInIt(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		r := b.yomp("run", "Deliver", "--no-wait", "--allow-write", filepath.Dir(b.further),
			"--setup", "sh try.sh setup", "--check", "sh try.sh check; test -f delivery", "--agent-cmd", "touch delivery")
		b.expect(r, "goal.status=done")
		b.expectWrote("setup", "here temporary cache further")
		b.expectWrote("check", "here temporary cache further")
	})
}

// completeOverMCP has an agent add a Todo with a check, take it and finish it.
func (b *boxed) completeOverMCP(check string) {
	b.yomp("goal", "create", "Deliver")
	agent := b.mcp()
	b.expect(agent.call("todo_add", `{"title":"Try","check":"`+check+`"}`), "ok=true")
	b.expect(agent.call("done", `{"turn_id":"`+agent.call("next", `{}`).get("turn_id")+`"}`), "outcome=complete")
}

func TestAgentsCheckOverMCPIsConfined(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		b.completeOverMCP("sh try.sh check")
		b.expectWrote("check", "here temporary cache"+b.open+" checkout") // which is where an attached agent works
	})
}

func TestAgentsCheckCannotRedirectALinkedCheckout(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		b.sh("git worktree add -q ../linked")
		b.dir = filepath.Join(b.dir, "..", "linked")
		pointer := b.sh("cat .git")
		b.completeOverMCP("sh try.sh check; rm -f .git; echo gitdir: elsewhere > .git; true")
		b.expectWrote("check", "here temporary cache"+b.open)
		if now := b.sh("cat .git"); now != pointer {
			b.t.Errorf("the checkout points at %q", now)
		}
	})
}

func TestOnlyAgentsProbesAreConfined(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		b.yomp("goal", "create", "Deliver")
		b.yomp("todo", "add", "Wait for the agent's probe", "--until", "sh try.sh agents", "--agent-id", "ada")
		b.expect(b.yomp("poll"), "polled=1")
		b.expectWrote("agents", "temporary cache"+b.open)

		b.yomp("todo", "add", "Wait for the owner's probe", "--until", "sh try.sh owners")
		b.expect(b.yomp("poll"), "polled=1")
		b.expectWrote("owners", everywhere)
	})
}

func TestRewrittenWorktreePointerMisleadsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"answer": "40\n"})
	const redirect = `rm -f .git; echo "gitdir: $REPO/.git" > .git; `
	p.env = append(p.env, "REPO="+p.dir)
	p.sh("echo staged > draft && git add draft")
	const checkout = "git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain; git worktree list --porcelain"
	before := p.sh(checkout)
	r := p.yomp("run", "Count up", "--goal-id", "count", "--no-wait", "--check", redirect+"grep -q 42 answer",
		"--agent-cmd", "echo $(($(cat answer) + 1)) > answer; "+redirect)
	p.expect(r, "goal.status=done", "spent.turns=2")
	if now := p.sh(checkout); now != before {
		t.Errorf("the checkout was\n%s\nand is\n%s", before, now)
	}
	if landed := p.sh("git diff --name-only main yomp/count; git show yomp/count:answer"); landed != "answer\n42" {
		t.Errorf("%q landed", landed)
	}
}
