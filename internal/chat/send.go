package chat

import (
	"cmp"
	"slices"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

const (
	longestMessage = 64_000 // bytes
	usualAgent     = "runner"
)

// Draft is a message, and for a new conversation whom it is to.
type Draft struct {
	Text           string      `json:"text" arg:"TEXT" help:"your message"`
	ConversationID string      `json:"conversation_id" help:"go on with this conversation"`
	Attach         []op.Upload `json:"attach" help:"file to attach"`
	ClientID       string      `json:"client_id" help:"a resend under this id is not a second message"`
	Agent          string      `json:"agent" help:"with --goal-id, the Agent to talk to (default runner)"`
	Host           string      `json:"host,omitempty" enum:"codex,claude,pi,acp,command" help:"for a new conversation (default: the Goal's, or the machine's)"`
	AgentCommand   *string     `json:"agent_cmd" help:"the command, for the command and acp hosts"`
	Model          *string     `json:"model" help:"model for the host to use"`
}

func send(tx *store.Tx, by model.Actor, in Draft) (One, error) {
	attachments, contents, unmet := examine(in.Attach)
	if unmet.Add(checkText(in.Text, len(in.Attach) > 0)); len(unmet) > 0 {
		return One{}, unmet.Err()
	}
	m := &Message{Role: Person, Status: Queued, Text: in.Text, Attachments: attachments, ClientID: in.ClientID}
	if first, err := resent(tx, m, in.ConversationID); first != nil || err != nil {
		return One{first, true}, err
	}
	r, err := in.room(tx, by)
	if err != nil {
		return One{}, err
	}
	if slices.Contains(r.Config.Host, "command") && slices.ContainsFunc(attachments, Attachment.Image) {
		return One{}, model.Errorf(model.Invalid, "The command host takes no images.").Then("Leave them out, or start a conversation on another host.")
	}
	for _, content := range contents {
		blob.Put(tx, content)
	}
	return One{Message: r.add(m)}, nil
}

func checkText(text string, mayBeEmpty bool) error {
	switch {
	case strings.TrimSpace(text) == "" && !mayBeEmpty:
		return model.Errorf(model.Invalid, "The message is empty.").Then("Write something, or attach a file.")
	case len(text) > longestMessage:
		return model.Errorf(model.Invalid, "The message is %s, and the most is 64,000.", model.Plural(len(text), "byte")).Then("Attach the long part as a .txt file.")
	}
	return nil
}

// resent is the message that has the same client id, if there is one.
func resent(tx *store.Tx, m *Message, conversation string) (*Message, error) {
	if m.ClientID == "" {
		return nil, nil
	}
	tx.Lock("message " + m.ClientID)
	first := messages.First(tx, `WHERE client_id = $1 AND client_id <> ''`, m.ClientID)
	if first != nil && (first.Text != m.Text || first.Role != m.Role || !slices.Equal(first.Attachments, m.Attachments) || !strings.HasPrefix(first.ConversationID, conversation)) {
		return nil, model.Errorf(model.Conflict, "Client id %q was already used for another message.", model.Clip(m.ClientID, 60)).Then("Give each message an id of its own.")
	}
	return first, nil
}

func (in Draft) room(tx *store.Tx, by model.Actor) (room, error) {
	if in.ConversationID != "" {
		if in.Agent != "" || in.Host != "" || in.AgentCommand != nil || in.Model != nil {
			return room{}, model.Errorf(model.Invalid, "A conversation keeps its Agent, host and model.").Then("Leave those out, or start a new one.")
		}
		return enter(tx, in.ConversationID)
	}
	c := &Conversation{ID: model.NewID(), AgentID: model.Steward, Title: model.Clip(in.Text, 80), Config: model.OneHost(in.Host, in.AgentCommand, in.Model)}
	if c.Title == "" {
		c.Title = in.Attach[0].Name
	}
	if by.GoalID != "" || in.Agent != "" {
		b, err := kernel.Attend(tx, by)
		if err = cmp.Or(err, kernel.CheckAgent(in.Agent), model.Actor{AgentID: in.Agent}.Impostor()); err != nil {
			return room{}, err
		}
		c.GoalID, c.AgentID = b.Goal.ID, cmp.Or(in.Agent, usualAgent)
	}
	conversations.Insert(tx, c)
	return room{c, tx}, nil
}

func cancel(tx *store.Tx, _ model.Actor, in messageRef) (One, error) {
	r, m, err := enterAt(tx, in.MessageID)
	switch {
	case err != nil || m.Status == Cancelled:
	case m.Status == Queued:
		r.set(m, Cancelled)
	default:
		err = model.Errorf(model.Conflict, "Message %s is no longer queued.", m.ID).Then("Stop its reply with `yomp chat interrupt %s`.", r.ID)
	}
	return One{Message: m}, err
}

type steerInput struct {
	conversationRef
	Text     string `json:"text" arg:"TEXT" required:"true" help:"what to add"`
	ClientID string `json:"client_id" help:"a resend under this id is not a second message"`
}

func steer(tx *store.Tx, _ model.Actor, in steerInput) (One, error) {
	m := &Message{Role: Steering, Status: Pending, Text: in.Text, ClientID: in.ClientID}
	if first, err := resent(tx, m, in.ConversationID); first != nil || err != nil {
		return One{first, true}, err
	}
	r, err := enter(tx, in.ConversationID)
	if err = cmp.Or(err, checkText(in.Text, false)); err != nil {
		return One{}, err
	}
	if m.ReplyID = r.ReplyID; r.ReplyID == "" {
		m.Status = NotDelivered
	}
	return One{Message: r.add(m)}, nil
}

type interruptInput struct {
	conversationRef
	ReplyID string `json:"reply_id" help:"only if this is still the one"`
}

// interrupt only asks. The speaker records how the reply really ended. The result has no Message if none is under way.
func interrupt(tx *store.Tx, _ model.Actor, in interruptInput) (One, error) {
	r, err := enter(tx, in.ConversationID)
	if err != nil || r.ReplyID == "" || !strings.HasPrefix(r.ReplyID, in.ReplyID) {
		return One{}, err
	}
	r.Interrupted = true
	r.touch()
	return One{Message: r.message(r.ReplyID)}, nil
}
