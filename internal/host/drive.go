package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"

	"yomp/internal/model"
	"yomp/internal/proc"
)

// pollEvery is how often the host's log is read for usage.
const pollEvery = 250 * time.Millisecond

// startLimit is how long a host may take to print its first event.
var startLimit = 12 * time.Second

var errSilent = errors.New("no event in time")

// Dialect is what Drive must know of one run of a host that prints JSON lines.
// Its methods are never called at the same time.
type Dialect interface {
	// Args is the command line. The host reads the brief on standard input.
	Args() []string
	// Decode takes a line of output. An Event with a thread means that the agent has begun.
	Decode(line []byte) Event
	// Usage is what this run has cost so far.
	Usage() model.Usage
	// Window is the fullest that this run has heard of, if any. Usage is called first.
	Window() *Window
	// Outcome is the agent's last words and the failure that the host reported, if any.
	// Finished says that the host reported an end at all.
	Outcome() (message string, failure *Failure, finished bool)
}

// Drive implements Host.Run for the host called name.
func Drive(ctx context.Context, name string, launch Launch, observe func(Event), open func(Launch) Dialect) Result {
	return resumeOrStart(launch, func(launch Launch) (Result, bool) {
		d := &driver{name: name, launch: launch, stdin: strings.NewReader(launch.Brief), observe: observe, dialect: open(launch)}
		return d.run(ctx)
	})
}

// resumeOrStart runs once more, on a new thread, if the host refuses the old one.
func resumeOrStart(launch Launch, run func(Launch) (result Result, refused bool)) Result {
	old := launch.Thread
	result, refused := run(launch)
	if refused && old != "" {
		// No model was asked, so trying a new thread costs nothing.
		launch.Thread = ""
		result, _ = run(launch)
	}
	result.Thread = cmp.Or(result.Thread, old) // a launch that never began leaves the old thread as it was
	return result
}

// driver is one run of a host's program.
type driver struct {
	name    string
	launch  Launch
	stdin   io.Reader
	observe func(Event)

	mu      sync.Mutex // also keeps calls of observe and writes to the log apart
	dialect Dialect
	thread  string
	usage   model.Usage
	window  *Window
}

// run also reports whether the program exited by itself before the agent began.
func (d *driver) run(ctx context.Context) (result Result, refused bool) {
	running, cancel := context.WithCancelCause(ctx)
	silence := time.AfterFunc(startLimit, func() { cancel(errSilent) })
	defer silence.Stop()
	var poller sync.WaitGroup
	poller.Go(func() { d.poll(running) })

	tail := proc.NewTail(2000)
	stdout := &Lines{Each: func(line []byte) {
		if !json.Valid(line) {
			_, _ = fmt.Fprintf(tail, "%s\n", line)
			return
		}
		silence.Stop()
		event := d.dialect.Decode(line)
		d.thread = cmp.Or(event.Thread, d.thread)
		d.observe(event)
	}}
	log := cmp.Or(d.launch.Log, io.Discard)
	code, err := proc.Run(running, proc.Command{
		Args:   d.dialect.Args(),
		Dir:    d.launch.Dir,
		Env:    d.launch.Env,
		Stdin:  d.stdin,
		Stdout: &logged{&d.mu, log, stdout},
		Stderr: &logged{&d.mu, log, tail},
		Mark:   d.launch.Mark,
	})
	cancel(nil)
	poller.Wait()
	stdout.Flush()
	d.reportUsage()

	message, failure, finished := d.dialect.Outcome()
	complaint := strings.TrimSpace(tail.String())
	switch {
	case err != nil && ctx.Err() != nil:
		failure = failed(Stopped, "%s was stopped.", d.name)
	case err != nil && errors.Is(context.Cause(running), errSilent):
		failure = failed(NotStarted, "%s did not start within %v.\n%s", d.name, startLimit, complaint)
	case err != nil:
		failure = failed(NotStarted, "%s could not start: %v.", d.name, err)
	case d.thread == "":
		if failure != nil {
			complaint = failure.Message
		}
		failure, refused = failed(NotStarted, "%s exited with status %d before it began.\n%s", d.name, code, complaint), true
	case failure == nil && (code != 0 || !finished):
		failure = failed(Crashed, "%s ended abruptly with status %d.\n%s", d.name, code, complaint)
	}
	return Result{Thread: d.thread, Usage: d.usage, Message: message, Failure: failure}, refused
}

func (d *driver) poll(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollEvery):
			d.reportUsage()
		}
	}
}

// reportUsage is silent while nothing changes, since an Event is a sign of life.
func (d *driver) reportUsage() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.thread == "" {
		return
	}
	if usage := d.dialect.Usage(); !reflect.DeepEqual(usage, d.usage) {
		d.usage = usage
		d.observe(Event{Usage: &usage})
	}
	if window := d.dialect.Window(); window != nil && !reflect.DeepEqual(window, d.window) {
		d.window = window
		d.observe(Event{Window: window})
	}
}

func failed(class Class, format string, args ...any) *Failure {
	return &Failure{Class: class, Message: strings.TrimSpace(fmt.Sprintf(format, args...))}
}

// logged copies a stream to the log, whose errors must not stop the agent.
type logged struct {
	mu        *sync.Mutex
	log, next io.Writer
}

func (l *logged) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.log.Write(p)
	return l.next.Write(p)
}

// ClassOfStatus classifies the HTTP status of a model request that failed.
func ClassOfStatus(status int) Class {
	switch {
	case status == 401 || status == 403:
		return NoLogin
	case status == 402:
		return UsageLimit
	case status == 0 || status == 408 || status == 429 || status >= 500: // 0 is no answer at all
		return Overloaded
	}
	return Crashed
}
