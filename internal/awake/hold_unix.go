//go:build unix

package awake

import (
	"context"
	"runtime"

	"yomp/internal/proc"
)

func hold(ctx context.Context) {
	if runtime.GOOS == "darwin" {
		inhibit(ctx, "caffeinate", "-i")
		return
	}
	// Some desktops heed only a lock on sleep, which a remote login may be refused.
	for _, what := range []string{"idle:sleep", "idle"} {
		inhibit(ctx, "systemd-inhibit", "--what="+what, "--who=yomp", "--why=An agent is working")
	}
}

// inhibit runs a program that holds the machine awake while its child lives. The
// child reads a pipe from this process, so it ends however this process does.
func inhibit(ctx context.Context, program string, args ...string) {
	if ctx.Err() != nil {
		return
	}
	cmd := proc.Shielded(program, append(args, "cat")...)
	cmd.Dir = "/" // so that it pins no worktree or mount
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = pipe.Close() })()
	_ = cmd.Run()
}
