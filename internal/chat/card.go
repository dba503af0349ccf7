package chat

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Card is a change that a model proposes. It is all that confirming it will do.
type Card struct {
	Operation string                     `json:"operation"`
	GoalID    string                     `json:"goal_id,omitempty"`
	Input     map[string]json.RawMessage `json:"input"`
	Changes   []store.Change             `json:"changes"` // as previewed
	Token     string                     `json:"token"`
}

type cards struct{ named func(string) op.Op }

type proposal struct {
	What     string `json:"what" arg:"WHAT" required:"true" enum:"goal,todo,setting" help:"goal, todo or setting"`
	Text     string `json:"text" arg:"TEXT" required:"true" help:"the Goal's objective, the Todo's title, or the setting's name"`
	Body     string `json:"body" help:"a Todo's details"`
	Check    string `json:"check" help:"shell command that proves the Goal or the Todo"`
	Priority string `json:"priority" help:"a Todo's, P0 to P4"`
	Value    string `json:"value" help:"the setting's"`
}

// card spells a proposal as an operation. What does not belong to that operation is left for it to refuse.
func (c cards) card(p proposal, goalID string) *Card {
	card := &Card{Operation: "todo add", GoalID: goalID, Input: map[string]json.RawMessage{}}
	words := map[string]string{"body": p.Body, "check": p.Check, "priority": p.Priority}
	setting := strings.ReplaceAll(strings.TrimLeft(p.Text, "-"), "-", "_")
	ownSetting := slices.IndexFunc(c.named("goal configure").Fields(), func(f op.Field) bool { return f.Name == setting })
	switch {
	case p.What == "todo":
		words["title"] = p.Text
	case p.What == "goal":
		card.Operation, card.GoalID, words["objective"] = "goal create", "", p.Text
	case ownSetting >= 0:
		card.Operation, card.Input[setting] = "goal configure", c.named("goal configure").Fields()[ownSetting].JSON([]string{p.Value})
	default:
		card.Operation, words["key"], words["value"] = "config set", p.Text, p.Value
	}
	for name, word := range words {
		if word != "" {
			card.Input[name], _ = json.Marshal(word)
		}
	}
	return card
}

// invoke runs a card's operation with the owner's rights, and with controls.
func (c cards) invoke(call *op.Call, card *Card, controls op.Controls) (op.Result, error) {
	fields := maps.Clone(card.Input)
	text, _ := json.Marshal(controls)
	_ = json.Unmarshal(text, &fields) // it was just marshalled
	text, _ = json.Marshal(fields)
	return c.named(card.Operation).Invoke(call.Context, call.Env, model.Actor{GoalID: card.GoalID}, text)
}

func (c cards) preview(call *op.Call, card *Card) error {
	result, err := c.invoke(call, card, op.Controls{DryRun: true})
	if err == nil {
		card.Changes, card.Token = result.Preview.Changes, result.Preview.Token
	}
	return err
}

func (c cards) propose(call *op.Call, p proposal) (One, error) {
	if call.By.ReplyID == "" {
		return One{}, model.Errorf(model.Blocked, "Only a conversation's model proposes.").Then("Make the change itself, or open a Gate to ask the owner.")
	}
	card := c.card(p, call.By.GoalID)
	if err := c.preview(call, card); err != nil {
		return One{}, err
	}
	// The card must mean the same Goal later, when there may be others.
	if len(card.Changes) > 0 && card.Operation != "goal create" && card.GoalID == "" {
		card.GoalID = card.Changes[0].GoalID
		if err := c.preview(call, card); err != nil {
			return One{}, err
		}
	}
	return op.Commit(call, func(tx *store.Tx) (One, error) {
		r, err := enter(tx, call.By.ConversationID)
		if err == nil {
			err = r.holds(call.By.ReplyID)
		}
		if err != nil {
			return One{}, err
		}
		return One{Message: r.add(&Message{Role: Proposal, Status: Proposed, Text: p.Text, Card: card, ReplyID: r.ReplyID})}, nil
	})
}

func undecided(tx *store.Tx, id string, wanted Status) (room, *Message, error) {
	r, m, err := enterAt(tx, id)
	if err == nil && m.Status != Proposed && m.Status != wanted {
		err = model.Errorf(model.Conflict, "Message %s is no open card.", m.ID).Then("See `yomp chat show %s`.", r.ID)
	}
	return r, m, err
}

// confirm acts under the card's own operation id, so a repeat after a crash makes no second change.
func (c cards) confirm(call *op.Call, in messageRef) (One, error) {
	var m *Message
	err := call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		_, m, err = undecided(tx, in.MessageID, Confirmed)
		return err
	})
	if err != nil || m.Status == Confirmed {
		return One{Message: m}, err
	}
	var refusal error
	status := Confirmed
	if !call.DryRun {
		_, refusal = c.invoke(call, m.Card, op.Controls{Expect: m.Card.Token, OperationID: "card-" + m.ID})
	}
	if model.Is(refusal, model.Stale) {
		status, err, call.OperationID = Proposed, c.preview(call, m.Card), "" // a refusal is not to be replayed as a result
		refusal = model.Errorf(model.Stale, "Things have moved since this card's preview, so nothing was done.").Then("Read its new preview, and confirm it again.")
	} else {
		err = refusal
	}
	if err != nil {
		return One{}, err
	}
	one, err := op.Commit(call, func(tx *store.Tx) (One, error) {
		r, now, err := enterAt(tx, m.ID)
		if err == nil && (status == Confirmed || now.Status == Proposed) {
			now.Card = m.Card
			r.set(now, status)
		}
		return One{Message: now}, err
	})
	return one, cmp.Or(err, refusal)
}

func dismiss(tx *store.Tx, _ model.Actor, in messageRef) (One, error) {
	r, m, err := undecided(tx, in.MessageID, Dismissed)
	if err == nil {
		r.set(m, Dismissed)
	}
	return One{Message: m}, err
}
