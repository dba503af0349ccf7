package acp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
)

// process is a running agent. It outlives the launch's context, so that it can
// still answer a cancellation.
type process struct {
	input  *io.PipeWriter
	output *io.PipeReader
	stop   context.CancelFunc
	ended  chan string
}

// start offers each line of the agent's to take, and leaves the others for output.
func start(line string, launch host.Launch, box confine.Box, take func([]byte) bool) *process {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	p := &process{input: input, output: output, stop: stop, ended: make(chan string, 1)}
	go func() {
		log, tail := &sharedLog{to: cmp.Or(launch.Log, io.Discard)}, proc.NewTail(1000)
		lines := &host.Lines{Each: func(message []byte) {
			if !take(message) {
				_, _ = fmt.Fprintf(stdout, "%s\n", message)
			}
		}}
		code, err := proc.Run(ctx, proc.Command{
			Args: box.Wrap(proc.Shell(line)), Dir: launch.Dir, Env: launch.Env, Mark: launch.Mark,
			Stdin: stdin, Stdout: io.MultiWriter(log, lines), Stderr: io.MultiWriter(log, tail),
		})
		lines.Flush()
		ending := ""
		if err == nil {
			ending = fmt.Sprintf("It exited with status %d.", code)
		} else if ctx.Err() == nil {
			ending = fmt.Sprintf("It could not start: %v.", err)
		}
		_, _ = stdin.Close(), stdout.Close()
		p.ended <- strings.TrimSpace(ending + "\n" + tail.String())
	}()
	return p
}

// hangUp fails every request that is under way.
func (p *process) hangUp() { _, _ = p.input.Close(), p.output.Close() }

// end returns once all of the agent has ended, with what there is to say of that.
func (p *process) end() string {
	p.hangUp()
	p.stop()
	return <-p.ended
}

// sharedLog takes both streams. Its errors must not stop the agent.
type sharedLog struct {
	mu sync.Mutex
	to io.Writer
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.to.Write(p)
	return len(p), nil
}
