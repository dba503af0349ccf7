// Package verify gathers the evidence that work is judged on: it runs checks and
// inspects diffs, in the same way for attached and managed Turns.
package verify

import (
	"context"
	"io"
	"time"

	"yomp/internal/confine"
	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Environ is the environment for what yomp starts: the user's, less all that
// says which Turn, host session or checkout this process belongs to.
func Environ() []string {
	return proc.Without(git.Environ(), "YOMP_DIR", "YOMP_ORIGIN", "YOMP_GOAL_ID", "YOMP_AGENT_ID", "YOMP_TURN_ID", "YOMP_TODO_ID", "YOMP_TODO_KIND", "YOMP_CONVERSATION_ID", "YOMP_REPLY_ID",
		"CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "PI_SESSION_ID", "DSH_SESSION_ID")
}

// Check is a shell command to run at the root of some files.
type Check struct {
	Command string
	Dir     string
	Tree    string // the git tree that Dir holds, if known
	Timeout model.Duration
	Env     []string     // added to the environment
	Mark    string       // see proc.Command
	Box     *confine.Box // confines it, if set
	Copies  []io.Writer  // also get its output
}

// Run runs the check. An empty command gives no result. The error is for a shell
// that cannot start and for cancellation, never for a failing check.
func (c Check) Run(ctx context.Context) (*model.CheckResult, error) {
	if c.Command == "" {
		return nil, nil
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout.Std())
	defer cancel()
	// A check runs agents' code, so yomp must not take it for the owner. Python
	// would trust bytecode from a file of the same size and second.
	env := append(proc.Without(Environ(), "YOMP_DATABASE_URL"), "YOMP_AGENT_ID=check", "PYTHONDONTWRITEBYTECODE=1")
	output, started := proc.NewTail(256<<10), time.Now()
	args, all := proc.Shell(c.Command), io.MultiWriter(append(c.Copies, output)...)
	if c.Box != nil {
		args = c.Box.Wrap(args)
	}
	code, err := proc.Run(limited, proc.Command{Args: args, Dir: c.Dir, Env: append(env, c.Env...), Stdout: all, Stderr: all, Mark: c.Mark})
	timedOut := err != nil && limited.Err() != nil && ctx.Err() == nil
	if err != nil && !timedOut {
		return nil, err
	}
	result := &model.CheckResult{Command: c.Command, Tree: c.Tree, ExitCode: code, TimedOut: timedOut, Took: model.Span(time.Since(started))}
	if result.Failed() {
		result.Output = excerpt(output.String())
	} else {
		result.Output = summary(output.String())
	}
	return result, nil
}

// CannotStart reports whether the shell could not find or run a check's program.
func CannotStart(result *model.CheckResult) bool {
	const cmdNotFound = 9009 // Windows
	return result != nil && (result.ExitCode == 126 || result.ExitCode == 127 || result.ExitCode == cmdNotFound)
}
