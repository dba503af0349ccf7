package courier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"yomp/internal/effect"
	"yomp/internal/lark/im"
	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

const (
	longestHeading = 40
	// Skew is how far Lark's clock may be behind ours. Past that, its own dropping of repeats still holds.
	Skew = 10 * model.Minute
)

// resolveChat takes no id for the one chat that is bound.
func resolveChat(tx *store.Tx, env op.Env, id string) (string, error) {
	if _, err := login.Client(env.StateDir); err != nil || id != "" {
		return id, cmp.Or(err, im.CheckID(id, "oc_"))
	}
	bound := store.Values[string](tx, `SELECT chat_id FROM lark_chats LIMIT 2`)
	if len(bound) != 1 {
		return "", model.Errorf(model.Invalid, "It is not clear which Lark chat is meant.").Then("Name it, as in lark:oc_1a2b.")
	}
	return bound[0], nil
}

// larkChat puts a heading on each part, by which it is found if its acknowledgement is lost.
type larkChat struct {
	env       op.Env
	id        string
	messageID string
	refusal   error // which proves that nothing was sent
}

const signature = "yomp #"

func heading(p part) string {
	if len(p.Ends) == 1 {
		return signature + p.ID + "\n"
	}
	return fmt.Sprintf("%s%s (%d/%d)\n", signature, p.ID, p.Arrived+1, len(p.Ends))
}

// LetterOf is the id of the Letter that a message in Lark is a part of, if it is.
func LetterOf(m im.Message) string {
	if rest, signed := strings.CutPrefix(m.Text, signature); m.Ours && signed {
		return append(strings.Fields(rest), "")[0]
	}
	return ""
}

func (c *larkChat) send(ctx context.Context, p part) {
	client, err := login.Client(c.env.StateDir)
	if err == nil {
		c.messageID, err = client.Send(ctx, c.id, fmt.Sprintf("%s-%d-%d", p.ID, p.Arrived+1, p.Resends), heading(p)+p.text)
	}
	if failure(err).Kind != im.Lost {
		c.refusal = err
	}
}

func (c *larkChat) readBack(ctx context.Context, p part) finding {
	if c.refusal != nil {
		return finding{outcome: effect.NotDone, cause: Explain(c.refusal), wait: failure(c.refusal).RetryAfter}
	}
	c.messageID = cmp.Or(c.messageID, p.Receipt)
	messages, err := c.candidates(ctx, p)
	switch {
	case c.messageID != "" && failure(err).Kind == im.Refused: // the app may write and not read
		return finding{outcome: effect.Done}
	case err != nil:
		return finding{cause: "It could not be read back. " + Explain(err), receipt: c.messageID, wait: failure(err).RetryAfter}
	}
	f := finding{cause: "Lark has not shown the last send yet."}
	if p.abandoned() {
		f = unsent(nil)
	}
	for _, m := range messages {
		switch {
		case im.Same(heading(p)+p.text, m):
			return whole
		case m.ID == c.messageID || m.Ours && strings.HasPrefix(m.Text, heading(p)) && (p.Resends == 0 || m.At >= p.SendingAt):
			f = differs
		case m.Ours && m.Deleted && m.At >= p.SendingAt:
			f = finding{final: true, cause: "A message that may have been this one was recalled."}
		}
	}
	return f
}

// candidates are the messages that could be the part.
func (c *larkChat) candidates(ctx context.Context, p part) ([]im.Message, error) {
	client, err := login.Client(c.env.StateDir)
	if err != nil {
		return nil, err
	}
	if c.messageID == "" {
		return client.List(ctx, c.id, p.SendingAt.Add(-Skew))
	}
	m, err := client.Get(ctx, c.messageID)
	return []im.Message{m}, err
}

// failure is the zero Error for any that is not Lark's.
func failure(err error) im.Error {
	lark, _ := errors.AsType[*im.Error](err)
	return model.Known(lark)
}

// Explain gives the cause of a failure to reach Lark, and its fix.
func Explain(err error) string {
	if ours, ok := errors.AsType[*model.Error](err); ok {
		return ours.Message + " " + ours.Next
	}
	return err.Error()
}
