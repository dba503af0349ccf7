package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"yomp/internal/app"
	"yomp/internal/chat"
	"yomp/internal/model"
	"yomp/internal/op"
)

// talk is one `yomp chat`.
type talk struct {
	*session
	ctx     context.Context
	project app.Project
	by      model.Actor
	draft   chat.Draft
}

// chat sends one message and shows its reply or, with none, each line that is typed.
func (s *session) chat(ctx context.Context, project app.Project, by model.Actor, in chat.Draft) error {
	t := &talk{s, ctx, project, by, in}
	if in.Text != "" || in.Attach != nil {
		return t.say(in.Text)
	}
	if !isTerminal(os.Stdin) {
		text, err := io.ReadAll(os.Stdin)
		switch {
		case err != nil:
			return err
		case len(text) == 0 && in.ConversationID != "":
			return t.drain()
		}
		return t.say(string(text))
	}
	if in.ConversationID != "" {
		if err := t.drain(); err != nil {
			return err
		}
	}
	fmt.Fprintln(s.stderr, "Type a message. Ctrl-C interrupts a reply, and Ctrl-D ends.")
	for lines := bufio.NewReader(os.Stdin); ; {
		signal.Reset(os.Interrupt) // at the prompt it ends yomp
		fmt.Fprint(s.stderr, "\n> ")
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil //nolint:nilerr // that is Ctrl-D
		}
		if t.ctx = interruptible(); strings.TrimSpace(line) == "" {
			continue
		}
		if err := t.say(strings.TrimSpace(line)); err != nil {
			s.fail(model.AsError(err))
		}
		s.status = 0
	}
}

// drain answers what a Conversation has queued, and shows it.
func (t *talk) drain() error {
	shown, err := t.show()
	if err == nil {
		t.draft = chat.Draft{ConversationID: shown.Conversation.ID}
		err = t.speak()
	}
	if err == nil {
		shown, err = t.show()
	}
	if err != nil {
		return err
	}
	return t.print(op.Result{Value: shown})
}

func (t *talk) show() (*chat.Transcript, error) {
	shown, _, err := app.Ask[chat.Transcript](context.WithoutCancel(t.ctx), t.project.Env, t.by, "chat show", url.Values{"conversation_id": {t.draft.ConversationID}})
	return shown, err
}

func (t *talk) speak() error {
	world, err := t.project.World(nil)
	if err != nil {
		return err
	}
	return chat.Speak(t.ctx, world, t.draft.ConversationID)
}

func (t *talk) say(text string) error {
	t.draft.Text = text
	input, _ := json.Marshal(t.draft)
	result, err := app.Named("chat send").Invoke(t.ctx, t.project.Env, t.by, input)
	if err != nil {
		return err
	}
	asked := result.Value.(*chat.One).Message
	t.draft = chat.Draft{ConversationID: asked.ConversationID}
	shown, streamed, err := t.await(asked.ID)
	if err != nil {
		return err
	}
	exchange := &chat.Transcript{Conversation: shown.Conversation, Queue: shown.Queue}
	for _, m := range shown.Messages {
		if m.ID == asked.ID {
			asked = m
		}
		if asked.ReplyID != "" && (m.ID == asked.ReplyID || m.ReplyID == asked.ReplyID) {
			exchange.Messages = append(exchange.Messages, m)
		}
		if m.ID == asked.ReplyID && m.Status != chat.Complete || m.Status == chat.Cancelled && m == asked {
			t.status = exitFailed
		}
	}
	if t.format == "json" {
		return t.print(op.Result{Value: exchange})
	}
	return t.print(op.Result{Value: &afterword{exchange, streamed}})
}

// await has a message answered, by this process unless another is at it, and prints the reply as it comes.
func (t *talk) await(messageID string) (shown *chat.Transcript, streamed bool, err error) {
	var beside sync.WaitGroup
	following, unfollow := context.WithCancel(context.Background())
	speaking := make(chan error, 1)
	speaking <- nil
	defer func() { unfollow(); beside.Wait() }()
	for replyID, stopping := "", false; ; time.Sleep(30 * time.Millisecond) {
		if shown, err = t.show(); err != nil {
			return nil, false, err
		}
		for _, m := range shown.Messages {
			switch {
			case m.ID == messageID && m.Status == chat.Cancelled:
				return shown, false, nil
			case m.ID == messageID && replyID == "" && t.format == "text":
				beside.Go(func() {
					_ = chat.Follow(following, t.project.Env, m.ReplyID, func(text string) error {
						streamed = true
						_, err := io.WriteString(t.stdout, op.Escape(text))
						return err
					})
				})
				fallthrough
			case m.ID == messageID:
				replyID = m.ReplyID
			case m.ID == replyID && shown.Conversation.ReplyID != replyID:
				unfollow()
				beside.Wait()
				return shown, streamed, nil
			}
		}
		if t.ctx.Err() != nil && !stopping {
			// Whoever is answering, Ctrl-C takes the message back or stops its reply.
			stopping = true
			if t.ask("chat cancel", url.Values{"message_id": {messageID}}) != nil {
				_ = t.ask("chat interrupt", url.Values{"conversation_id": {t.draft.ConversationID}})
			}
		}
		select {
		case err := <-speaking:
			if err != nil {
				return nil, false, err
			}
			beside.Go(func() { speaking <- t.speak() })
		default:
		}
	}
}

func (t *talk) ask(name string, input url.Values) error {
	_, _, err := app.Ask[chat.One](context.WithoutCancel(t.ctx), t.project.Env, t.by, name, input)
	return err
}
