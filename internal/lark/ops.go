package lark

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/chat"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/lark/im"
	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Ops are the operations on Lark.
func Ops() []op.Op {
	return []op.Op{
		op.Task(op.Spec{
			Name: "lark connect", OwnerOnly: true, Summary: "Give this machine a Lark or Feishu app",
			Help: "The secret is tried at once, and kept in a private file.", Example: "yomp lark connect cli_a1b2 --secret-file - --service feishu < secret.txt",
		}, connect),
		op.Task(op.Spec{Name: "lark disconnect", OwnerOnly: true, Summary: "Delete this machine's app and its secret", Example: "yomp lark disconnect"}, disconnect),
		op.Task(op.Spec{
			Name: "lark bind", OwnerOnly: true, Summary: "Send Gates to a chat, and hear the owner there",
			Help:    "With --goal-id it is that Goal's Gates and Agent, and otherwise every Gate and the steward. With no --owner, it lists who has written there lately.",
			Example: "yomp lark bind oc_1a2b --owner ou_3c4d",
		}, bind),
		op.Write(op.Spec{
			Name: "lark allow", OwnerOnly: true, Summary: "Choose the Agents that hear another sender",
			Help:    "Each message becomes a request to them, and their answers go back to the chat. With no --agent, the sender is no longer heard.",
			Example: "yomp lark allow oc_1a2b ou_5e6f --agent reviewer",
		}, allow),
		op.Write(op.Spec{Name: "lark unbind", OwnerOnly: true, Summary: "Stop hearing a chat, and send it no more Gates", Example: "yomp lark unbind oc_1a2b"}, unbind),
		op.Look(op.Spec{Name: "lark status", OwnerOnly: true, Summary: "Show the app, the bound chats and what is held up", Example: "yomp lark status"}, status),
	}
}

// Status is the result of the operations on Lark. It never holds the secret.
type Status struct {
	AppID string  `json:"app_id,omitempty"`
	URL   string  `json:"url,omitempty"`
	Chats []*Chat `json:"chats,omitzero"`
}

func status(call *op.Call, _ struct{}) (Status, error) {
	app, _ := login.Load(call.StateDir) // with none, there is no id to show
	s := Status{AppID: app.ID, URL: app.URL}
	err := call.DB.Read(call.Context, func(tx *store.Tx) error {
		s.Chats = chats.All(tx, `ORDER BY bound_at`)
		for _, c := range s.Chats {
			for _, o := range c.Outgoing {
				if l := courier.Read(tx, o.LetterID); l.Reason != "" {
					c.Unsent = append(c.Unsent, Unsent{l.Title, l.Status, l.Reason, l.Sending})
				}
			}
		}
		return nil
	})
	return s, err
}

type chatRef struct {
	ChatID string `json:"chat_id" arg:"CHAT_ID" required:"true" help:"the chat's id, which starts with oc_"`
}

func (in chatRef) open(tx *store.Tx) (*Chat, error) {
	if c := lock(tx, in.ChatID); c != nil {
		return c, nil
	}
	return nil, model.Errorf(model.NotFound, "Chat %q is not bound.", model.Clip(in.ChatID, 60)).Then("See `yomp lark status`.")
}

func (c *Chat) save(tx *store.Tx, change string) Status {
	tx.Changes = append(tx.Changes, store.Change{Kind: "lark." + change, Subject: c.ID, Basis: fmt.Sprint(c.GoalID, c.Owner, c.Senders)})
	chats.Update(tx, c)
	return Status{Chats: []*Chat{c}}
}

type bindInput struct {
	chatRef
	Owner string `json:"owner" help:"your open id, which starts with ou_"`
}

func bind(call *op.Call, in bindInput) (Status, error) {
	client, err := login.Client(call.StateDir)
	if err = cmp.Or(err, im.CheckID(in.ChatID, "oc_")); err != nil {
		return Status{}, err
	}
	var now model.Time
	if err := call.DB.Read(call.Context, func(tx *store.Tx) error { now = tx.Now; return nil }); err != nil {
		return Status{}, err
	}
	recent, err := client.List(call.Context, in.ChatID, now.Add(-model.Hour))
	if err != nil {
		return Status{}, unavailable(err)
	}
	if in.Owner == "" {
		return Status{}, model.Errorf(model.Invalid, "No owner is named.%s", writers(recent)).Then("Write something in the chat, find your id in this list, and give it as --owner.")
	}
	return op.Commit(call, func(tx *store.Tx) (Status, error) {
		if err := im.CheckID(in.Owner, "ou_"); err != nil {
			return Status{}, err
		}
		c := lock(tx, in.ChatID)
		if call.By.GoalID != "" {
			if _, err := kernel.Attend(tx, call.By); err != nil {
				return Status{}, err
			}
		}
		if c == nil {
			c = &Chat{ID: in.ChatID, Senders: []Sender{}}
			chats.Insert(tx, c)
		}
		if c.ConversationID == "" || c.GoalID != call.By.GoalID {
			c.GoalID, c.ConversationID = call.By.GoalID, chat.Start(tx, call.By.GoalID, "Lark · "+c.ID)
		}
		// What somebody wrote before they were the owner must not be obeyed.
		if c.Owner != in.Owner {
			c.Owner, c.BoundAt = in.Owner, tx.Now
			for _, m := range recent {
				c.BoundAt = max(c.BoundAt, m.At+1)
			}
		}
		return c.save(tx, "bound"), nil
	})
}

func writers(messages []im.Message) (list string) {
	seen := map[string]bool{}
	for _, m := range slices.Backward(messages) {
		if m.FromUser && !seen[m.SenderID] && len(seen) < 10 {
			seen[m.SenderID], list = true, list+fmt.Sprintf("\n%s wrote %q", m.SenderID, model.Clip(m.Text, 60))
		}
	}
	return cmp.Or(list, " Nobody has written there in the last hour.")
}

type allowInput struct {
	chatRef
	Sender string   `json:"sender" arg:"SENDER" required:"true" help:"their open id, which starts with ou_"`
	Agent  []string `json:"agent" ids:"true" help:"an Agent of the Goal that hears them"`
}

func allow(tx *store.Tx, by model.Actor, in allowInput) (Status, error) {
	c, err := in.open(tx)
	if err = cmp.Or(err, im.CheckID(in.Sender, "ou_")); err != nil {
		return Status{}, err
	}
	c.Senders = slices.DeleteFunc(c.Senders, func(s Sender) bool { return s.ID == in.Sender })
	if len(in.Agent) == 0 {
		return c.save(tx, "unlisted"), nil
	}
	by.GoalID = cmp.Or(by.GoalID, c.GoalID)
	b, err := kernel.Attend(tx, by)
	for _, name := range in.Agent {
		err = cmp.Or(err, kernel.CheckAgent(cmp.Or(name, " ")), model.Actor{AgentID: name}.Impostor())
	}
	if err != nil {
		return Status{}, err
	}
	c.Senders = append(c.Senders, Sender{in.Sender, b.Goal.ID, slices.Compact(slices.Sorted(slices.Values(in.Agent)))})
	return c.save(tx, "listed"), nil
}

func unbind(tx *store.Tx, _ model.Actor, in chatRef) (Status, error) {
	c, err := in.open(tx)
	if err != nil {
		return Status{}, err
	}
	for _, o := range c.Outgoing {
		courier.Withdraw(tx, o.LetterID)
	}
	c.save(tx, "unbound")
	tx.Exec(`DELETE FROM lark_chats WHERE chat_id = $1`, c.ID)
	return Status{Chats: chats.All(tx, `ORDER BY bound_at`)}, nil
}
