// Package command runs any shell command line as an agent.
package command

import (
	"context"
	"fmt"
	"strings"

	"yomp/internal/host"
	"yomp/internal/proc"
)

// Host runs Line in a shell in the worktree, with the brief on standard input.
type Host struct{ Line string }

// Run implements host.Host. A command has no thread and no sandbox, so it ignores
// the parts of a Launch that describe them.
func (h Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	return run(ctx, proc.Shell(h.Line), launch, observe, nil)
}

// run also gives standard output to reply, if there is one.
func run(ctx context.Context, args []string, launch host.Launch, observe func(host.Event), reply *prose) host.Result {
	out := newOutput(launch.Log, observe)
	stdout, stderr := out.stream(reply), out.stream(nil)
	code, err := proc.Run(ctx, proc.Command{
		Args:   args,
		Dir:    launch.Dir,
		Env:    launch.Env,
		Stdin:  strings.NewReader(launch.Brief),
		Stdout: stdout,
		Stderr: stderr,
		Mark:   launch.Mark,
	})
	stdout.flush()
	stderr.flush()

	result := host.Result{Usage: out.usage, Message: strings.TrimSpace(out.tail.String())}
	if out.tail.Cut() {
		result.Message = "…" + result.Message // so that its end cannot pass for a whole answer
	}
	ending := strings.TrimSpace(fmt.Sprintf("The agent command exited with status %d.\n%s", code, result.Message))
	switch {
	case err != nil && ctx.Err() != nil:
		result.Failure = &host.Failure{Class: host.Stopped, Message: "The agent command was stopped."}
	case err != nil:
		result.Failure = &host.Failure{Class: host.NotStarted, Message: fmt.Sprintf("The agent command could not start: %v.", err)}
	case out.failure != nil:
		result.Failure = out.failure
	case code == 126 || code == 127: // the shell could not run, or could not find, the program
		result.Failure = &host.Failure{Class: host.NotStarted, Message: ending}
	case code != 0:
		result.Failure = &host.Failure{Class: host.Crashed, Message: ending}
	}
	return result
}
