// Package bench times whole commands of the real binary: go test ./bench -bench . -benchtime 200x
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// project is a repository with a store, and the binary under test.
type project struct {
	yomp, dir string
	env       []string
}

func newProject(b *testing.B) project {
	p := project{yomp: filepath.Join(b.TempDir(), "yomp"), dir: b.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}}
	build := exec.Command("go", "build", "-o", p.yomp, "../cmd/yomp")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	p.exec(b, "git", "init", "-q")
	return p
}

func (p project) exec(b *testing.B, program string, args ...string) []byte {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return output
}

// succeeded makes sure that what was timed did its work.
func succeeded(b *testing.B, output []byte) {
	var reply struct {
		OK     bool
		Action string
	}
	if err := json.Unmarshal(output, &reply); err != nil || !reply.OK || reply.Action != "" && reply.Action != "work" {
		b.Fatalf("%v\n%s", err, output)
	}
}

// timings reports percentiles, since one slow sync would spoil a mean.
type timings []time.Duration

func (t *timings) measure(do func()) {
	started := time.Now()
	do()
	*t = append(*t, time.Since(started))
}

func (t timings) report(b *testing.B) {
	slices.Sort(t)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(t[len(t)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(t[len(t)*95/100].Seconds()*1000, "p95-ms")
}

// reportPeak asks GNU time for a command's memory. Go's own figure for a child
// would include this process's.
func (p project) reportPeak(b *testing.B, args ...string) {
	if exec.Command("time", "--version").Run() != nil {
		b.Log("GNU time is not installed, so memory is not measured")
		return
	}
	lines := strings.Fields(string(p.exec(b, "time", slices.Concat([]string{"-f", "%M", p.yomp}, args)...)))
	kib, err := strconv.ParseFloat(lines[len(lines)-1], 64)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(kib/1024, "peak-MiB")
}

// plan writes a file of Todos: a tenth are ready, and each of those starts a chain of nine.
func plan(b *testing.B, todos int) string {
	var lines strings.Builder
	for i := range todos {
		after := ""
		if i%10 != 0 {
			after = fmt.Sprintf(`,"after":["k%d"]`, i-1)
		}
		fmt.Fprintf(&lines, `{"key":"k%d","title":"Port module %d to the new reader","body":"Keep its tests passing.","priority":"P%d"%s}`+"\n", i, i, i%5, after)
	}
	path := filepath.Join(b.TempDir(), "plan.jsonl")
	if err := os.WriteFile(path, []byte(lines.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// BenchmarkYardstick lets figures from different machines be compared.
func BenchmarkYardstick(b *testing.B) {
	var t timings
	for b.Loop() {
		t.measure(func() { project{}.exec(b, "git", "--version") })
	}
	t.report(b)
}

func BenchmarkAddTenThousand(b *testing.B) {
	p, file := newProject(b), plan(b, 10_000)
	var t timings
	for i := range min(b.N, 5) {
		p.env = append(p.env, fmt.Sprint("YOMP_DIR=", filepath.Join(p.dir, strconv.Itoa(i))))
		p.exec(b, p.yomp, "goal", "create", "Port")
		t.measure(func() { p.exec(b, p.yomp, "todo", "add", "--file", file) })
	}
	t.report(b)
}
