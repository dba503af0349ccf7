package confine

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownExecutable holds even if the file has been replaced since this process began.
const ownExecutable = "/proc/self/exe"

// delegate runs this executable again and stands in for it, passing on signals
// and the exit status. The error is for a child that did not start.
func delegate(args []string, attributes syscall.SysProcAttr) (status int, err error) {
	attributes.Pdeathsig = syscall.SIGKILL
	child := exec.Command(ownExecutable, args...)
	child.Stdin, child.Stdout, child.Stderr, child.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, &attributes
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return cannotRun, err
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received)
		}
	}()
	_ = child.Wait() // the exit status says all that matters
	if ending, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && ending.Signaled() {
		return 128 + int(ending.Signal()), nil
	}
	return child.ProcessState.ExitCode(), nil
}

// userNamespace lets a child mount under its own user and group. A process with
// threads, as every Go program has, cannot enter such a namespace itself.
func userNamespace() syscall.SysProcAttr {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: same(os.Geteuid()),
		GidMappings: same(os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
}
