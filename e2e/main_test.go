// Package e2e tests yomp as its users meet it: as processes, on real git
// repositories and on both databases.
package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"yomp/internal/cli"
	"yomp/internal/testkit"
)

var full = flag.Bool("full", false, "also run the long variants, which .ci/run leaves out")

// TestMain puts this very binary on the PATH as yomp.
func TestMain(m *testing.M) {
	// Many of these tests mostly wait. The command line still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2))
	testscript.Main(m, map[string]func(){"yomp": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// cleanPath has yomp, git and the system's tools, and so none of the user's coding agents.
func cleanPath(t testing.TB) string {
	dir := t.TempDir()
	for _, program := range []string{"yomp", "git", "sh", "basename", "uname", "cat", "chmod", "cp", "cut", "grep", "head", "ln", "ls", "mkdir", "mv", "rm", "sed", "seq", "sleep", "touch", "tr", "wc"} {
		path, err := exec.LookPath(program)
		if err != nil {
			testkit.Missing(t, "%s is not installed", program)
		}
		if err := os.Symlink(path, filepath.Join(dir, program)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// project is a user's repository, with a home and an environment of its own.
type project struct {
	t   testing.TB
	dir string
	env []string
}

// newProject commits files to a new repository. An empty url means SQLite.
func newProject(t testing.TB, url string, files map[string]string) *project {
	p := &project{t: t, dir: t.TempDir()}
	p.env = []string{"PATH=" + cleanPath(t), "HOME=" + t.TempDir(), "TMPDIR=" + testkit.ShortTempDir(t), "GIT_CONFIG_NOSYSTEM=1", "YOMP_DATABASE_URL=" + url}
	for name, content := range files {
		p.write(name, content)
	}
	p.sh(commitAll)
	return p
}

const commitAll = `git init -q -b main && git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m Start`

func (p *project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// sh runs a line that must succeed.
func (p *project) sh(line string) string {
	p.t.Helper()
	output, err := p.command("sh", "-c", line).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

// reply is what a command answered.
type reply struct {
	status         int
	stdout, stderr string
}

// get reads the JSON at a path such as todos.0.title, as text.
func (r reply) get(path string) string { return lookUp(r.stdout, path) }

// lookUp takes len for the length of a list, and gives "<missing>" for no such value.
func lookUp(document, path string) string {
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return "<not JSON>"
	}
	for key := range strings.SplitSeq(path, ".") {
		found := false
		switch holder := value.(type) {
		case map[string]any:
			value, found = holder[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(holder) {
				value, found = holder[i], true
			} else if key == "len" {
				value, found = len(holder), true
			}
		}
		if !found {
			return "<missing>"
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value)
	return string(text)
}

// start begins a yomp command with JSON output; wait gives its reply.
func (p *project) start(args ...string) (cmd *exec.Cmd, wait func() reply) {
	cmd = p.command("yomp", append([]string{"--format", "json"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd, func() reply {
		_ = cmd.Wait()
		return reply{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (p *project) try(args ...string) reply {
	_, wait := p.start(args...)
	return wait()
}

// yomp runs a command that must succeed.
func (p *project) yomp(args ...string) reply {
	p.t.Helper()
	r := p.try(args...)
	if r.status != 0 {
		p.t.Fatalf("yomp %q exited %d\n%s\n%s", args, r.status, r.stdout, r.stderr)
	}
	return r
}

// expect compares a reply with pairs such as "goal.status=done".
func (p *project) expect(r reply, pairs ...string) {
	p.t.Helper()
	for _, pair := range pairs {
		if path, want, _ := strings.Cut(pair, "="); r.get(path) != want {
			p.t.Fatalf("%s is %s, want %s\n%s\n%s", path, r.get(path), want, r.stdout, r.stderr)
		}
	}
}

// until waits for something that another process brings about.
func until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
