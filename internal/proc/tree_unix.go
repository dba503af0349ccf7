//go:build linux || darwin

package proc

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// sweepLimit bounds EndMarked when a process cannot die, as on a hung mount.
const sweepLimit = 5 * time.Second

// Shell gives the arguments that run a command line.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// tree is a session and the processes that carry its mark. Its leader is reaped
// only after release, so until then no stranger can have the group's id.
type tree struct {
	leader int
	mark   string
}

func start(cmd *exec.Cmd, mark string) (tree, error) {
	cmd.SysProcAttr = ownSession()
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	return tree{cmd.Process.Pid, mark}, nil
}

func (t tree) terminate() { _ = syscall.Kill(-t.leader, syscall.SIGTERM) }

func (t tree) kill() { _ = syscall.Kill(-t.leader, syscall.SIGKILL) }

func (t tree) release() {
	t.kill()
	EndMarked(t.mark)
}

func exitStatus(state *os.ProcessState) int {
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return 128 + int(status.Signal())
		}
	}
	return state.ExitCode()
}

// EndMarked kills every other process that carries the mark, whichever yomp
// started it, and waits until they are gone.
func EndMarked(mark string) {
	if mark == "" {
		return
	}
	var table processTable
	deadline := time.Now().Add(sweepLimit)
	spared := map[int]bool{os.Getpid(): true}
	// A process can fork between the listing and the look at it, so list again
	// until a round finds nothing that is marked or has just vanished.
	for again := true; again && time.Now().Before(deadline); {
		again = false
		for _, pid := range table.pids() {
			if spared[pid] {
				continue
			}
			environment := table.environment(pid)
			if carries(environment, mark) {
				table.killMarked(pid, mark)
				again = true
				continue
			}
			spared[pid] = true
			again = again || len(environment) == 0
		}
	}
}

// killMarked looks again once it holds the process, which on Linux is by pidfd,
// so that the signal cannot reach a stranger who took over the pid.
func (t *processTable) killMarked(pid int, mark string) {
	process, err := os.FindProcess(pid)
	if err != nil {
		return
	}
	defer func() { _ = process.Release() }()
	if carries(t.environment(pid), mark) {
		_ = process.Kill()
		time.Sleep(100 * time.Microsecond) // let it die before the next round
	}
}

// carries reports whether NUL-separated variables hold the mark.
func carries(environment []byte, mark string) bool {
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		if marks, ok := bytes.CutPrefix(entry, []byte(MarkVariable+"=")); ok {
			return slices.Contains(strings.Fields(string(marks)), url.QueryEscape(mark))
		}
	}
	return false
}

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
