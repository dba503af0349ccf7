package chat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/runner"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// speaker answers one Conversation's queue, a message at a time.
type speaker struct {
	runner.World
	id    string
	home  workspace.Home
	voice *runner.Voice // opened for the first message
}

// Speak answers a Conversation until its queue is empty. It returns at once if another process is doing so.
// Cancelling ctx interrupts the reply, and leaves the queue for the next speaker.
func Speak(ctx context.Context, world runner.World, conversationID string) error {
	place, err := workspace.OpenAt(world.Dir, world.StateDir)
	if err != nil {
		return err
	}
	leave, got := place.Occupy(conversationID)
	defer leave()
	if !got {
		return nil
	}
	s := &speaker{World: world, id: conversationID, home: place}
	defer func() {
		if s.voice != nil {
			s.voice.Close()
		}
	}()
	for ctx.Err() == nil {
		var asked, reply *Message
		var inherited bool
		err := s.write(func(r room) error {
			inherited = r.ReplyID != ""
			// This process holds the machine's lock, so any other speaker here is dead.
			asked, reply = r.claim(place.Mark(s.id), place.Owns, func(id string) string { return drafted(place, id) })
			return nil
		})
		if inherited {
			proc.EndMarked(place.Mark(s.id))
		}
		if err == nil && asked != nil {
			err = (&answering{speaker: s, asked: asked, replyID: reply.ID}).run(ctx)
		}
		if err != nil || asked == nil {
			return err
		}
	}
	return nil
}

// The store is used to the end of an interrupted reply, so these take no context.

func (s *speaker) write(fn func(room) error) error {
	return s.DB.Write(context.Background(), s.inside(fn))
}

func (s *speaker) read(fn func(room) error) error {
	return s.DB.Read(context.Background(), s.inside(fn))
}

func (s *speaker) inside(fn func(room) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		r, err := enter(tx, s.id)
		if err != nil {
			return err
		}
		return fn(r)
	}
}

// answering is one reply.
type answering struct {
	*speaker
	asked   *Message
	replyID string
	news    news

	mu    sync.Mutex
	usage model.Usage
}

// live writes as the reply, if it still may.
func (a *answering) live(fn func(room)) error {
	return a.write(func(r room) error {
		err := r.holds(a.replyID)
		if err == nil {
			fn(r)
		}
		return err
	})
}

func (a *answering) run(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	steers := make(chan host.Steer)
	var attending sync.WaitGroup
	attending.Go(func() { a.attend(running, stop, steers) })
	result, err := a.talk(running, steers)
	cause := context.Cause(running)
	stop(nil)
	attending.Wait()

	e := ending{text: result.Message, partial: drafted(a.home, a.replyID), usage: result.Usage}
	switch failure := result.Failure; {
	case err == nil && failure == nil:
	case errors.Is(cause, errInterrupted):
		e.failure = &Failure{Class: model.Halted, Message: cause.Error()}
	case errors.Is(cause, context.Canceled):
		e.failure = &Failure{Class: model.Halted, Message: "yomp was stopped in the middle of this reply."}
	case cause != nil:
		e.failure = &Failure{Class: model.Crashed, Message: cause.Error()}
	case err != nil:
		e.failure = &Failure{Class: model.NeverStarted, Message: err.Error() + "\n" + model.AsError(err).Next}
	default:
		if e.failure = (&Failure{Class: runner.Ending(failure), Message: model.Shorten(failure.Message, 2000)}); !failure.ResetAt.IsZero() {
			e.failure.ResetAt = model.At(failure.ResetAt)
		}
	}
	err = a.live(func(r room) {
		if r.Thread = cmp.Or(result.Thread, r.Thread); e.failure == nil {
			r.told(a.news)
		} else if e.failure.Class == model.ContextFull {
			r.Thread = "" // the next starts afresh, from the transcript
		}
		r.end(a.replyID, e)
	})
	if model.Is(err, model.TurnExpired) {
		return nil // another speaker has settled it
	}
	return err
}

func (a *answering) talk(ctx context.Context, steers <-chan host.Steer) (result host.Result, err error) {
	if err := a.open(ctx); err != nil {
		return result, err
	}
	launch, talk := host.Launch{Mark: a.home.Mark(a.id)}, host.Talk{Steers: steers}
	var own []string
	err = a.read(func(r room) (err error) {
		own = []string{"YOMP_GOAL_ID=" + r.GoalID, "YOMP_AGENT_ID=" + r.AgentID, "YOMP_CONVERSATION_ID=" + r.ID, "YOMP_REPLY_ID=" + a.replyID}
		a.news, launch.Thread, talk.Opening = r.news(), r.Thread, r.opening(a.asked, a.voice.Name != "command")
		launch.Brief, talk.Images, err = r.prompt(a.asked, a.news)
		return err
	})
	if err != nil {
		return result, err
	}
	log, errLog := a.home.NewLog(a.replyID)
	draft, errDraft := a.home.NewLog(draftName(a.replyID))
	defer func() { _, _ = log.Close(), draft.Close() }()
	if err := cmp.Or(errLog, errDraft, ctx.Err()); err != nil {
		return result, err
	}
	launch.Log = log
	limited, cancel := context.WithTimeout(ctx, a.voice.Timeout.Std())
	defer cancel()
	result = a.voice.Talk(limited, launch, own, talk, func(event host.Event) { a.see(event, &launch.Thread, draft) })
	if result.Failure != nil && limited.Err() != nil && ctx.Err() == nil {
		result.Failure = &host.Failure{Class: host.Crashed, Message: "The host was stopped at the timeout of " + a.voice.Timeout.String() + "."}
	}
	return result, nil
}

// open settles the Conversation's host for good, so that it never changes who is billed unasked.
func (a *answering) open(ctx context.Context) error {
	if a.voice != nil {
		return nil
	}
	var goal *model.Goal
	var chosen model.Config
	err := a.read(func(r room) error {
		if chosen = r.Config; r.GoalID != "" {
			goal = kernel.Latest(r.tx, r.GoalID, 1)[0]
		}
		return nil
	})
	if err != nil {
		return err
	}
	voice, err := runner.OpenVoice(ctx, a.World, goal, chosen)
	if err != nil {
		return err
	}
	a.voice = voice
	return a.live(func(r room) {
		r.Config.Host, r.Billing = []string{voice.Name}, voice.Name+": "+voice.Billing
		r.touch()
	})
}

func (a *answering) see(event host.Event, thread *string, draft io.Writer) {
	if event.Text != "" {
		_, _ = io.WriteString(draft, event.Text)
	}
	if event.Usage != nil {
		a.mu.Lock()
		a.usage = *event.Usage
		a.mu.Unlock()
	}
	if event.Thread != "" && event.Thread != *thread {
		*thread = event.Thread
		_ = a.live(func(r room) { r.Thread = event.Thread; r.touch() }) // the reply's end stores it again
	}
}

var errInterrupted = errors.New("You interrupted this reply.") //nolint:revive,staticcheck // it is shown as a sentence

// attend keeps the lease, and passes on steers and an interrupt, from whichever process they come.
func (a *answering) attend(ctx context.Context, stop context.CancelCauseFunc, steers chan<- host.Steer) {
	var offered *Message // taken for the host, which has yet to listen
	defer func() {
		if offered != nil {
			a.settle(offered, NotDelivered)
		}
	}()
	tick := time.NewTicker(40 * time.Millisecond)
	defer tick.Stop()
	tend := time.NewTicker(500 * time.Millisecond)
	defer tend.Stop()
	defer a.Oblige()
	for {
		var listening chan<- host.Steer
		next := offered
		if next != nil {
			listening = steers
		}
		select {
		case <-ctx.Done():
			return
		case listening <- host.Steer{Text: model.Known(next).Text, Settle: func(d host.Delivery) { a.settle(next, Status(d)) }}:
			offered = nil
		case <-tend.C:
			a.Oblige()
		case <-tick.C:
			var err error
			if offered, err = a.look(offered); err != nil {
				stop(err)
			}
		}
	}
}

// look takes the next steer, unless one is still on offer. It is marked first, so that no crash can send it twice.
func (a *answering) look(offered *Message) (*Message, error) {
	var pending []*Message
	var renew bool
	err := a.read(func(r room) error {
		if pending, renew = r.having(Pending), r.ExpiresAt.Sub(r.tx.Now) < lease-5*model.Second; r.Interrupted && r.ReplyID == a.replyID {
			return errInterrupted
		}
		return r.holds(a.replyID)
	})
	if err == nil && renew {
		// The draft is on this machine alone, so the store gets a copy now and then.
		err = a.live(func(r room) {
			a.mu.Lock()
			defer a.mu.Unlock()
			reply := r.message(a.replyID)
			reply.Partial, reply.Usage, r.ExpiresAt = drafted(a.home, a.replyID), a.usage, r.tx.Now.Add(lease)
			r.set(reply, Replying)
		})
	}
	if err == nil && offered == nil && len(pending) > 0 {
		if err = a.live(func(r room) { r.set(pending[0], Sending) }); err == nil {
			offered = pending[0]
		}
	}
	return offered, err
}

// settle leaves a steer as sending if it fails, and the reply's end then makes that unknown.
func (a *answering) settle(steer *Message, status Status) {
	_ = a.live(func(r room) { r.set(steer, status) })
}
