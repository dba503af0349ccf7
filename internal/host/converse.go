package host

import (
	"context"
	"sync"
	"time"
)

// InterruptLimit is how long an interrupted host may take to save its thread and say what it spent.
const InterruptLimit = 2 * time.Second

// Speaker is a Dialect that also writes to its host, through a Wire. It hangs up
// once the reply has ended. Its Outcome is Stopped if the host was interrupted.
type Speaker interface {
	Dialect
	// Begin sends the first line.
	Begin()
	// Steer sends a steer, and gives the key by which it will settle it.
	Steer(text string) (key string)
	Interrupt()
}

// Prompt is what a thread is sent for a message.
func (t Talk) Prompt(message string, resumed bool) string {
	if resumed || t.Opening == "" {
		return message
	}
	return t.Opening + "\n\n" + message
}

// RefuseSteers is for a host that cannot be steered. It works until stop returns.
func (t Talk) RefuseSteers() (stop func()) {
	done := make(chan struct{})
	var refuser sync.WaitGroup
	refuser.Go(func() { t.eachSteer(done, func(steer Steer) { steer.Settle(NotDelivered) }) })
	return func() {
		close(done)
		refuser.Wait()
	}
}

// eachSteer returns when done is closed.
func (t Talk) eachSteer(done <-chan struct{}, take func(Steer)) {
	for steers := t.Steers; ; {
		select {
		case <-done:
			return
		case steer, open := <-steers:
			if open {
				take(steer)
			} else {
				steers = nil
			}
		}
	}
}

// Converse implements Talker.Talk for the host called name. The Launch that open
// is given has the whole prompt as its Brief.
func Converse(ctx context.Context, name string, launch Launch, talk Talk, observe func(Event), open func(Launch, *Wire) Speaker) Result {
	return resumeOrStart(launch, func(launch Launch) (Result, bool) {
		launch.Brief = talk.Prompt(launch.Brief, launch.Thread != "")
		wire := &Wire{Images: talk.Images, input: newQueue(), ready: make(chan struct{})}
		speaker := open(launch, wire)
		c := &conversation{&driver{name: name, launch: launch, stdin: wire.input, observe: observe, dialect: speaker}, speaker, wire, talk}
		return c.reply(ctx)
	})
}

// conversation is a driver whose program is also spoken to.
type conversation struct {
	*driver
	speaker Speaker
	wire    *Wire
	talk    Talk
}

func (c *conversation) reply(ctx context.Context) (result Result, refused bool) {
	stopped := failed(Stopped, "%s was stopped.", c.name)
	if ctx.Err() != nil {
		return Result{Failure: stopped}, false
	}
	// The program outlives ctx, so that it can still answer an interruption.
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(InterruptLimit, end) })()
	c.speaker.Begin()
	var attendant sync.WaitGroup
	attendant.Go(func() { c.attend(ctx, alive) })
	result, refused = c.run(alive)
	end()
	attendant.Wait()
	c.wire.HangUp()
	c.wire.SettleAll(Unknown)

	result.Message = c.wire.Answer()
	switch _, failure, finished := c.speaker.Outcome(); {
	case finished && (c.thread != "" || failure != nil && failure.Class == NotStarted):
		result.Failure, refused = failure, false // however the program ended afterwards
	case ctx.Err() != nil:
		result.Failure, refused = stopped, false
	}
	return result, refused
}

// attend passes on steers and the interruption. Both wait for the message to be
// in the thread, or else a new thread could be left without its opening.
func (c *conversation) attend(ctx, alive context.Context) {
	select {
	case <-c.wire.ready:
	case <-alive.Done():
		return
	}
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(alive, cancel)()
	c.talk.eachSteer(either.Done(), c.steer)

	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		c.speaker.Interrupt()
	}
}

func (c *conversation) steer(steer Steer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wire.input.closed {
		steer.Settle(NotDelivered)
		return
	}
	c.wire.pending = append(c.wire.pending, sentSteer{c.speaker.Steer(steer.Text), steer.Settle})
}
