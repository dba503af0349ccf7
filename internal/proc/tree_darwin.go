package proc

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// awaitExit waits for the leader without reaping it.
func (t tree) awaitExit() {
	for !t.sawExit() {
		time.Sleep(10 * time.Millisecond)
	}
}

// sawExit is false if the wait was interrupted or could not be set up.
func (t tree) sawExit() bool {
	queue, err := unix.Kqueue()
	if err != nil {
		return false
	}
	defer unix.Close(queue)
	exit := []unix.Kevent_t{{Ident: uint64(t.leader), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	if _, err := unix.Kevent(queue, exit, nil, nil); err != nil {
		return errors.Is(err, unix.ESRCH)
	}
	n, err := unix.Kevent(queue, nil, exit, nil)
	return err == nil && n > 0
}

// processTable reads this user's processes through sysctl.
type processTable struct{}

func (*processTable) pids() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	pids := make([]int, len(processes))
	for i, process := range processes {
		pids[i] = int(process.Proc.P_pid)
	}
	return pids
}

// environment comes after the arguments, in the same NUL-separated form.
func (*processTable) environment(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}
