// Package proc runs a program and owns its whole process tree: when the program
// ends, nothing that it started is left.
package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"time"
)

const (
	// grace is how long a cancelled program may take to tidy up.
	grace = 3 * time.Second
	// drain bounds the wait for output from a process that shed both its group
	// and its mark, and so could not be ended.
	drain = time.Second
)

// Command is a program to run.
type Command struct {
	Args           []string // a bare Args[0] is looked up on the PATH of Env
	Dir            string
	Env            []string // the whole environment; nil inherits
	Stdin          io.Reader
	Stdout, Stderr io.Writer // one writer given for both is never called twice at once

	// Mark is inherited by every process of the tree, so that detached ones can
	// be found. Commands that run at the same time need different marks; an
	// empty one becomes random.
	Mark string
}

// Run runs the command with no terminal and returns once all of it has ended.
// Death by signal n is exit code 128+n. The error is non-nil only if the program
// could not start, or is ctx.Err() if it was cancelled.
func Run(ctx context.Context, c Command) (exitCode int, err error) {
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	if c.Mark == "" {
		c.Mark = rand.Text()
	}
	cmd, err := c.prepare()
	if err != nil {
		return -1, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return -1, err
	}

	// Linux ties the parent-death signal to the thread that forked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tree, err := start(cmd, c.Mark)
	if err != nil {
		return -1, err
	}
	go feed(stdin, c.Stdin)

	err = supervise(ctx, tree)
	tree.release()
	_ = cmd.Wait() // the exit status says all that matters
	return exitStatus(cmd.ProcessState), err
}

func (c Command) prepare() (*exec.Cmd, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("no program to run")
	}
	cmd := &exec.Cmd{Path: c.Args[0], Args: c.Args, Dir: c.Dir, Env: c.Env, Stdout: c.Stdout, Stderr: c.Stderr, WaitDelay: drain}
	cmd.Env = Marked(cmd.Environ(), c.Mark)
	if !hasFolder(cmd.Path) {
		path, err := LookPath(cmd.Path, cmd.Env)
		if err != nil {
			return nil, err
		}
		cmd.Path = path
	}
	return cmd, nil
}

// feed is not waited for, since a program is free to ignore its input.
func feed(stdin io.WriteCloser, input io.Reader) {
	defer stdin.Close()
	if input != nil {
		_, _ = io.Copy(stdin, input)
	}
}

// supervise returns once the main process has exited, by itself or by force.
func supervise(ctx context.Context, t tree) error {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		t.awaitExit()
	}()
	select {
	case <-exited:
		return nil
	case <-ctx.Done():
	}
	t.terminate()
	select {
	case <-exited:
	case <-time.After(grace):
		t.kill()
		<-exited
	}
	return ctx.Err()
}

// Shielded is a short command that Ctrl-C does not reach, so that it ends cleanly
// and yomp can still use it while stopping.
func Shielded(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = ownGroup()
	return cmd
}
