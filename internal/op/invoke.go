package op

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Caller names who calls. Every operation takes these fields.
type Caller struct {
	GoalID  string `json:"goal_id" help:"the Goal, if there are several"`
	AgentID string `json:"agent_id" help:"act as this Agent, not as the owner"`
	TurnID  string `json:"turn_id" help:"act inside this Turn"`
}

// Controls are the fields that every write takes.
type Controls struct {
	DryRun      bool   `json:"dry_run" tool:"-" help:"show the change and a token, and change nothing"`
	Expect      string `json:"expect" tool:"-" help:"a dry run's token: refuse if things have moved since"`
	OperationID string `json:"operation_id" tool:"-" help:"a repeat under this id returns the first result"`
}

// Invoke decodes a JSON object strictly, authorizes the caller and runs the operation.
// by holds what the interface knows of the caller; the input may add to it.
func (o Op) Invoke(ctx context.Context, env Env, by model.Actor, input []byte) (Result, error) {
	call := &Call{Env: env, Context: ctx}
	var caller Caller
	in := o.newInput()
	targets := []any{in, &caller}
	if o.Writes {
		targets = append(targets, &call.Controls)
	}
	if err := Decode(input, targets...); err != nil {
		return Result{}, withHint(err, o)
	}
	var err error
	if call.By, err = Identify(by, caller); err != nil {
		return Result{}, err
	}
	if o.OwnerOnly && !call.By.IsOwner() {
		return Result{}, model.Errorf(model.OwnerOnly, "Only the owner may run %s, and this caller is an agent.", o.Name).
			Then("Ask the owner to do it from their own terminal.")
	}
	if o.Writes && call.By.ReplyID != "" && (!o.InReply || call.By.ConversationID == "") {
		return Result{}, model.Errorf(model.Blocked, "A conversation changes nothing itself, so it cannot run %s.", o.Name).Then("Propose the change with chat propose, for the person to confirm.")
	}
	if call.DryRun || call.Expect != "" || call.OperationID != "" {
		canonical, _ := json.Marshal(in)
		turnID := call.By.TurnID
		if o.Lasting && call.By.AgentID != "" && !call.By.Unnamed {
			turnID = ""
		}
		call.digest = digest(o.Name, call.By.GoalID, turnID, string(call.By.Source()), string(canonical))
		if !call.By.Unnamed {
			call.digest = digest(call.digest, call.By.AgentID)
		}
	}
	if call.OperationID != "" {
		// A task must not do its long work again.
		out := o.empty()
		if err := env.DB.Read(ctx, func(tx *store.Tx) error { return call.replay(tx, out) }); err != nil || call.result.Replayed {
			call.result.Value = out
			return o.finish(call, err)
		}
	}
	call.result.Value, err = o.run(call, in)
	return o.finish(call, err)
}

func (o Op) finish(call *Call, err error) (Result, error) {
	if err == nil && o.After != nil && !call.DryRun {
		o.After(call)
	}
	return call.result, err
}

// Value is the operation's result, for After.
func (call *Call) Value() any { return call.result.Value }

// Identify lets a caller's own words refine what the interface knows. A process
// that runs inside a Turn cannot step out of it.
func Identify(by model.Actor, said Caller) (model.Actor, error) {
	if by.TurnID != "" && !strings.HasPrefix(by.TurnID, said.TurnID) {
		return by, model.Errorf(model.Conflict, "This process runs inside Turn %s, and cannot act as Turn %s.", by.TurnID, said.TurnID).
			Then("Leave out the Turn's id.")
	}
	if by.ReplyID != "" && (said.TurnID != "" || said.AgentID != "" && said.AgentID != by.AgentID) {
		return by, model.Errorf(model.Conflict, "This process speaks for %s in a conversation, and cannot act as anybody else.", by.AgentID).Then("Leave out agent_id and turn_id.")
	}
	if by.ReplyID != "" && by.GoalID != "" && said.GoalID != "" && said.GoalID != by.GoalID {
		return by, model.Errorf(model.Conflict, "This conversation is within Goal %s.", by.GoalID).Then("Leave out goal_id.")
	}
	if by.TurnID == "" {
		by.TurnID = said.TurnID
	}
	if said.GoalID != "" {
		by.GoalID = said.GoalID
	}
	if said.AgentID != "" {
		by.AgentID, by.Unnamed = said.AgentID, false
	}
	return by, by.Impostor()
}

// Commit runs an operation's one change. A dry run rolls it back; an expected
// token is compared with what the change turned out to be.
func Commit[Out any](call *Call, change func(*store.Tx) (Out, error)) (out Out, err error) {
	transact := call.DB.Write
	if call.DryRun {
		transact = call.DB.Preview
	}
	err = transact(call.Context, func(tx *store.Tx) (err error) {
		if err := call.replay(tx, &out); err != nil || call.result.Replayed {
			return err
		}
		if out, err = change(tx); err != nil {
			return err
		}
		if call.Expect != "" && call.Expect != call.token(tx) {
			return model.Errorf(model.Stale, "The input, or what it would change, has moved since that dry run.").
				Then("Repeat the dry run, read it, and use its new token.")
		}
		if call.DryRun {
			call.result.Preview = &Preview{DryRun: true, Token: call.token(tx), Changes: append([]store.Change{}, tx.Changes...)}
		}
		call.Changes = tx.Changes
		return call.remember(tx, out)
	})
	return out, err
}

// Outside makes a change to the machine's own files. That needs no store, so none is made for it unless a control asks for one.
func Outside[Out any](call *Call, change store.Change, out Out, act func() error) (_ Out, err error) {
	if call.Controls != (Controls{}) {
		out, err = Commit(call, func(tx *store.Tx) (Out, error) {
			tx.Changes = append(tx.Changes, change)
			return out, nil
		})
	}
	if err == nil && !call.DryRun && !call.Replayed() {
		err = act()
	}
	return out, err
}

// Replayed reports whether Commit gave an earlier result instead of making a change.
func (call *Call) Replayed() bool { return call.result.Replayed }

// token leaves out new rows, whose random ids differ from run to run.
func (call *Call) token(tx *store.Tx) string {
	parts := []string{call.digest}
	for _, change := range tx.Changes {
		parts = append(parts, change.Kind, change.Basis)
	}
	return digest(parts...)[:16]
}

type receipt struct {
	ID     string     `db:"operation_id"`
	Digest string     `db:"digest"`
	At     model.Time `db:"at"`
	Result string     `db:"result"`
}

var receipts = store.Table[receipt]{Name: "operations"}

func (call *Call) replay(tx *store.Tx, out any) error {
	if call.OperationID == "" {
		return nil
	}
	tx.Lock("operation " + call.OperationID)
	first := receipts.First(tx, `WHERE operation_id = $1`, call.OperationID)
	if first == nil {
		return nil
	}
	if first.Digest != call.digest {
		return model.Errorf(model.Conflict, "Operation id %q was already used with other input.", call.OperationID).
			Then("Repeat the first input exactly, or choose a new id.")
	}
	call.result.Replayed = true
	return json.Unmarshal([]byte(first.Result), out)
}

func (call *Call) remember(tx *store.Tx, out any) error {
	if call.OperationID == "" {
		return nil
	}
	result, err := json.Marshal(out)
	receipts.Insert(tx, &receipt{call.OperationID, call.digest, tx.Now, string(result)})
	return err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

func withHint(err error, o Op) error {
	if failure := model.AsError(err); failure.Next == "" {
		return failure.Then("See `yomp %s --help`.", o.Name)
	}
	return err
}
