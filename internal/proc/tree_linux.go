package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ownSession also ends the child when yomp dies. The signal is SIGTERM because
// a launcher such as Codex's must pass it on; SIGKILL would orphan the agent.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// awaitExit waits for the leader without reaping it.
func (t tree) awaitExit() {
	for {
		err := unix.Waitid(unix.P_PID, t.leader, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// processTable reads /proc through one buffer.
type processTable struct{ buffer []byte }

func (*processTable) pids() []int {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// environment is valid until the next call. It is empty for a process that has
// ended or belongs to someone else.
func (t *processTable) environment(pid int) []byte {
	// In the middle of exec a process briefly shows no environment.
	for tries, settled := 0, 0; tries < 1000 && settled < 2; tries++ {
		environment, err := t.read(pid, "environ")
		if err != nil || len(environment) > 0 {
			return environment
		}
		settled++
		if t.loading(pid) {
			settled = 0
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// loading reports whether a process has memory but no code yet.
func (t *processTable) loading(pid int) bool {
	const vsize, startCode = 20, 23 // fields of stat, counted from after the name
	stat, _ := t.read(pid, "stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	return len(fields) > startCode && string(fields[vsize]) != "0" && string(fields[startCode]) == "0"
}

// read takes a file in a single call, which an exec cannot cut short.
func (t *processTable) read(pid int, file string) ([]byte, error) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for {
		n, err := unix.Pread(fd, t.buffer, 0)
		if err != nil {
			return nil, err
		}
		if n < len(t.buffer) {
			return t.buffer[:n], nil
		}
		t.buffer = make([]byte, max(2*n, 32<<10))
	}
}
