package proc

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain doubles as a yomp that a test can crash.
func TestMain(m *testing.M) {
	if line := os.Getenv("PROC_TEST_LINE"); line != "" {
		code, _ := Run(context.Background(), Command{Args: Shell(line), Stdout: os.Stdout, Mark: os.Getenv("PROC_TEST_MARK")})
		os.Exit(code)
	}
	os.Exit(m.Run())
}

func output(t *testing.T, c Command) (string, int) {
	t.Helper()
	var out strings.Builder
	c.Stdout, c.Stderr = &out, &out
	code, err := Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String()), code
}

// alive is false for a process that has ended, reaped or not.
func alive(pid string) bool {
	memory, err := os.ReadFile("/proc/" + pid + "/statm")
	return err == nil && !strings.HasPrefix(string(memory), "0 ")
}

func awaitDeath(t *testing.T, pid string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); alive(pid); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %s is still running", pid)
		}
	}
}

func TestExitCodes(t *testing.T) {
	for line, want := range map[string]int{"true": 0, "exit 7": 7, "kill -9 $$": 137, "no-such-program": 127} {
		if _, code := output(t, Command{Args: Shell(line)}); code != want {
			t.Errorf("%s: exit %d, want %d", line, code, want)
		}
	}
}

func TestInputFolderAndEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	dir := t.TempDir()
	c := Command{Args: Shell(`read word; echo $word $(pwd) $INHERITED $GIVEN`), Dir: dir, Stdin: strings.NewReader("hi\n")}
	if got, _ := output(t, c); got != "hi "+dir+" yes" {
		t.Errorf("inherited: %q", got)
	}
	c.Stdin, c.Env = nil, []string{"GIVEN=this"}
	if got, _ := output(t, c); got != dir+" this" {
		t.Errorf("given: %q", got)
	}
}

func TestProgramsComeFromTheGivenPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "only-here")); err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=/nowhere", "PATH=" + dir}
	if _, code := output(t, Command{Args: []string{"only-here", "-c", "exit 4"}, Env: env}); code != 4 {
		t.Errorf("exit %d", code)
	}
	for _, c := range []Command{{}, {Args: []string{"sh"}, Env: env}, {Args: Shell("true"), Dir: filepath.Join(dir, "missing")}} {
		if _, err := Run(t.Context(), c); err == nil {
			t.Errorf("%+v started", c)
		}
	}
}

func TestUnreadInputIsNoError(t *testing.T) {
	endless, w := io.Pipe()
	defer w.Close()
	for _, stdin := range []io.Reader{strings.NewReader(strings.Repeat("x", 8<<20)), endless} {
		if got, code := output(t, Command{Args: Shell("echo ok"), Stdin: stdin}); got != "ok" || code != 0 {
			t.Errorf("%q, exit %d", got, code)
		}
	}
}

func TestCommandLeadsItsOwnSession(t *testing.T) {
	got, _ := output(t, Command{Args: Shell("cat /proc/$$/stat")})
	if stat := strings.Fields(got); stat[5] != stat[0] || stat[6] != "0" {
		t.Errorf("pid %s has session %s and terminal %s", stat[0], stat[5], stat[6])
	}
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	for range 50 { // the grandchildren are caught at varying points of starting
		got, _ := output(t, Command{Args: Shell(`sleep 600 & echo $!; setsid sleep 600 & echo $!; setsid sh -c 'sleep 600 & echo $!'`)})
		for pid := range strings.FieldsSeq(got) {
			if alive(pid) {
				t.Fatalf("process %s of %q is left", pid, got)
			}
		}
	}
}

func TestAnEscapedProcessCannotHoldRun(t *testing.T) {
	t.Parallel()
	got, code := output(t, Command{Args: Shell(`env -i setsid sh -c 'sleep 600 & echo $!'`)})
	pid, err := strconv.Atoi(got)
	if err != nil || code != 0 || !alive(got) {
		t.Fatalf("%q, exit %d", got, code)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

type cancelOnOutput context.CancelFunc

func (cancel cancelOnOutput) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestCancelAsksAndThenKills(t *testing.T) {
	t.Parallel()
	for trap, want := range map[string]int{"exit 5": 5, "": 137} {
		ctx, cancel := context.WithCancel(t.Context())
		line := "trap '" + trap + "' TERM; sleep 600 & echo ready; wait"
		code, err := Run(ctx, Command{Args: Shell(line), Stdout: cancelOnOutput(cancel)})
		if code != want || !errors.Is(err, context.Canceled) {
			t.Errorf("trap %q: exit %d, %v", trap, code, err)
		}
	}
}

func TestOuterMarksAreKept(t *testing.T) {
	t.Setenv(MarkVariable, "outer")
	got, _ := output(t, Command{Args: Shell("echo $YOMP_MARK"), Env: []string{"YOMP_MARK=given outer"}, Mark: "inner"})
	if !slices.Equal(strings.Fields(got), []string{"given", "inner", "outer"}) {
		t.Errorf("marks: %q", got)
	}
}

func TestLeftoversOfACrashAreEndedAndStrangersSpared(t *testing.T) {
	mark := "turn " + rand.Text()
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.Env = Marked([]string{}, mark+"x")
	yomp := exec.Command(os.Args[0])
	yomp.Env = append(os.Environ(), "PROC_TEST_MARK="+mark, `PROC_TEST_LINE=echo $$ $(setsid sh -c 'sleep 600 >&- & echo $!'); exec sleep 600`)
	out, _ := yomp.StdoutPipe()
	if err := errors.Join(stranger.Start(), yomp.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	child, detached, _ := strings.Cut(strings.TrimSpace(line), " ")

	_ = yomp.Process.Kill()
	_ = yomp.Wait()
	awaitDeath(t, child)
	EndMarked("")
	if !alive(detached) {
		t.Fatal("the detached process should have outlived the crash")
	}
	EndMarked(mark)
	if alive(detached) {
		t.Error("the detached process is left")
	}
	_ = stranger.Process.Signal(syscall.SIGTERM)
	if _ = stranger.Wait(); exitStatus(stranger.ProcessState) != 128+int(syscall.SIGTERM) {
		t.Errorf("the stranger ended with %v", stranger.ProcessState)
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		if _, err := Run(b.Context(), Command{Args: Shell(":"), Stdout: io.Discard}); err != nil {
			b.Fatal(err)
		}
	}
}
