package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// commitFiles gives the project some source files, fifty to a folder.
func (p project) commitFiles(b *testing.B, n int) {
	for i := range n {
		path := filepath.Join(p.dir, fmt.Sprintf("pkg%d/file%d.go", i/50, i))
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("// Line of file %d.\n", i), 100)), 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	p.exec(b, "sh", "-c", "git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m Start")
}

// follow starts a runner, and gives its progress line by line.
func (p project) follow(b *testing.B, args ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.Command(p.yomp, append([]string{"run"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, p.env
	progress, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd, bufio.NewScanner(progress)
}

func await(b *testing.B, progress *bufio.Scanner, text string) {
	for progress.Scan() {
		if strings.Contains(progress.Text(), text) {
			return
		}
	}
	b.Fatalf("the runner ended before it said %q", text)
}

// BenchmarkManagedTurn times from one landing to the next, on 5,000 files. The agent
// and the check do next to nothing, so that is yomp's own overhead: the lease, the check
// before, the launch, the commit, the check after, the landing and the settlement.
func BenchmarkManagedTurn(b *testing.B) {
	const warmUp = 10
	p, turns := newProject(b), warmUp+min(b.N, 60)
	p.commitFiles(b, 5000)
	p.exec(b, p.yomp, "goal", "create", "Edit", "--review-every", "0")
	for i := range turns {
		file := fmt.Sprintf("pkg%d/file%d.go", i, i*50)
		p.exec(b, p.yomp, "todo", "add", "Edit "+file, "--check", "grep -q edited "+file)
	}
	_, progress := p.follow(b, "--agent-cmd", `echo '// edited' >>$(sed -n 's/^Edit //p')`)
	var t timings
	for range turns {
		t.measure(func() { await(b, progress, "landed") })
	}
	t[warmUp:].report(b)
}

// BenchmarkWaitingRunner watches a runner that waits on a Gate, for a minute.
func BenchmarkWaitingRunner(b *testing.B) {
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		b.Skip("this needs Linux's /proc")
	}
	if b.N == 1 {
		return // the testing package's trial run
	}
	p := newProject(b)
	p.commitFiles(b, 5000)
	runner, progress := p.follow(b, "Ask", "--agent-cmd", "yomp gate open 'May I?'")
	await(b, progress, "Waiting for you")
	field := func(path, after string) float64 {
		text, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(text), after)
		value, _ := strconv.ParseFloat(strings.Fields(rest + " 0")[0], 64)
		return value
	}
	busy := func() (nanoseconds float64) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", runner.Process.Pid))
		for _, thread := range threads {
			nanoseconds += field(thread, "")
		}
		return nanoseconds
	}
	time.Sleep(2 * time.Second)
	before := busy()
	time.Sleep(time.Minute)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(busy()-before)/float64(time.Minute), "%core")
	b.ReportMetric(field(fmt.Sprintf("/proc/%d/status", runner.Process.Pid), "VmRSS:")/1024, "resident-MiB")
}
