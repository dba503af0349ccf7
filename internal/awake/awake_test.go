//go:build unix

package awake

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// standIn puts an inhibitor on the PATH, after a line of shell that may refuse.
// The function returned waits for it to start, and gives its arguments and a
// reader that ends when it does.
func standIn(t *testing.T, refuse string) func() (string, io.Reader) {
	dir := t.TempDir()
	life := filepath.Join(dir, "life")
	if err := syscall.Mkfifo(life, 0o600); err != nil {
		t.Fatal(err)
	}
	script := "#!/bin/sh\n" + refuse + "\nexec 3>\"$LIFE\"\necho \"$*\" >&3\nfor child; do :; done\n\"$child\"\necho freed >&3\n"
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("LIFE", life)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() (string, io.Reader) {
		file, err := os.Open(life)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		reader := bufio.NewReader(file)
		args, _ := reader.ReadString('\n')
		return args, reader
	}
}

func wantFreed(t *testing.T, life io.Reader) {
	t.Helper()
	if rest, err := io.ReadAll(life); err != nil || string(rest) != "freed\n" {
		t.Fatalf("the inhibitor ended with %q, %v", rest, err)
	}
}

func TestReleaseEndsTheHold(t *testing.T) {
	started := standIn(t, "")
	release := Hold()
	args, life := started()
	if !strings.HasPrefix(args, "--what=idle:sleep ") && args != "-i cat\n" {
		t.Errorf("arguments: %q", args)
	}
	release()
	release()
	wantFreed(t, life)
}

func TestARefusedSleepLockFallsBackToIdle(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("caffeinate has one kind of lock")
	}
	started := standIn(t, `case $1 in *sleep) exit 1; esac`)
	release := Hold()
	args, life := started()
	if !strings.HasPrefix(args, "--what=idle ") {
		t.Errorf("arguments: %q", args)
	}
	release()
	wantFreed(t, life)
}

func TestDeathEndsTheHold(t *testing.T) {
	if os.Getenv("AWAKE_TEST_HOLDER") != "" {
		defer Hold()()
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	started := standIn(t, "")
	holder := exec.Command(os.Args[0], "-test.run=^TestDeathEndsTheHold$")
	holder.Env = append(os.Environ(), "AWAKE_TEST_HOLDER=1")
	if _, err := holder.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	_, life := started()
	if err := holder.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = holder.Wait()
	wantFreed(t, life)
}
