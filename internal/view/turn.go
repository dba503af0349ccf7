package view

import (
	"cmp"
	"errors"
	"io/fs"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// OneTurn is the result of `turn show`.
type OneTurn struct {
	Turn   *model.Turn   `json:"turn"`
	Todo   *model.Todo   `json:"todo"`
	Steers []model.Steer `json:"steers,omitempty"` // on its Todo
	Diff   *Diff         `json:"diff"`
}

type turnRef struct {
	ID string `json:"id" arg:"TURN_ID" help:"the Turn's id, or the start of it"`
}

func (ref turnRef) read(call *op.Call) (one OneTurn, err error) {
	by := model.Actor{GoalID: call.By.GoalID, TurnID: cmp.Or(ref.ID, call.By.TurnID)}
	if by.TurnID == "" {
		return one, model.Errorf(model.Invalid, "No Turn is named.").Then("Give its id, as yomp history shows it.")
	}
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, by)
		if err != nil {
			return err
		}
		// Its log and its corrections may tell of requests that are not the caller's to read.
		if !call.By.IsOwner() && kernel.AgentOf(tx, call.By) != b.Turn.AgentID {
			return model.Errorf(model.OwnerOnly, "Turn %s is another Agent's.", b.Turn.ID).Then("See %s for how it ended.", b.Goal.Command("history"))
		}
		one = OneTurn{Turn: b.Recount(b.Turn), Todo: b.Todo(b.Turn.TodoID)}
		one.Steers = one.Todo.Attempt.Steers
		return nil
	})
	return one, err
}

func showTurn(call *op.Call, in turnRef) (OneTurn, error) {
	one, err := in.read(call)
	if err != nil {
		return one, err
	}
	from, to := one.Turn.From, one.Turn.Tree
	if !one.Turn.Managed() {
		// An attached agent's files are known only where a check called for them.
		from, to = model.Known(one.Todo.Attempt.Before).Tree, cmp.Or(to, model.Known(one.Turn.Check).Tree)
	}
	one.Todo, one.Diff = one.Todo.Head(), diff(call.Env, from, to)
	return one, nil
}

// Log is the result of `turn log`.
type Log struct {
	Text string `json:"text"`
	Cut  bool   `json:"cut"`  // earlier output is left out
	Kept bool   `json:"kept"` // there is a log on this machine
}

type logInput struct {
	turnRef
	Raw   bool   `json:"raw" help:"the host's own stream, where that is JSON"`
	Bytes *int64 `json:"bytes" help:"how much of the end to show (default 32000)"`
}

func turnLog(call *op.Call, in logInput) (Log, error) {
	one, err := in.read(call)
	if err != nil {
		return Log{}, err
	}
	return ReadLog(workspace.FindAt(call.Dir, call.StateDir), one.Turn.ID, *cmp.Or(in.Bytes, new(int64(32_000))), in.Raw)
}

// ReadLog gives the end of what a Turn's agent did or, if raw, of its host's own stream.
func ReadLog(logs workspace.Home, turnID string, most int64, raw bool) (Log, error) {
	end, size, err := logs.ReadLog(workspace.Trail(turnID), most)
	if raw || err != nil {
		end, size, err = logs.ReadLog(turnID, most)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Log{}, nil
	}
	return Log{verify.Plain(string(end)), size > most, true}, err
}
