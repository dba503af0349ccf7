package kernel

import (
	"fmt"

	"yomp/internal/model"
	"yomp/internal/store"
)

// TurnRef names a Turn that the caller is not in.
type TurnRef struct {
	ID string `json:"id" arg:"TURN_ID" required:"true" help:"the Turn's id, or the start of it"`
}

type steerInput struct {
	TurnRef
	Text string `json:"text" arg:"TEXT" required:"true" help:"your correction"`
}

// Steered is the result of `turn steer` and `turn interrupt`.
type Steered struct {
	Turn  *model.Turn  `json:"turn"`
	Steer *model.Steer `json:"steer,omitempty"`
}

func openTurn(tx *store.Tx, by model.Actor, prefix string) (*Board, *model.Turn, error) {
	b, id, err := openFor(tx, by, "Turn", prefix)
	if err != nil {
		return nil, nil, err
	}
	turn := b.turn(id)
	if turn.Kind != model.Work && turn.Kind != model.KindRequest {
		return nil, nil, model.Errorf(model.Blocked, "Turn %s is a %s, which runs to its end.", turn.ID, turn.Kind).Then("Stop the Goal with %s.", b.Goal.Command("goal stop"))
	}
	return b, turn, nil
}

// steerTurn adds a correction to every later brief of the Todo, and has a runner start its host again with it.
func steerTurn(tx *store.Tx, by model.Actor, in steerInput) (Steered, error) {
	b, turn, err := openTurn(tx, by, in.ID)
	if err != nil {
		return Steered{}, err
	}
	todo, steer := b.Todo(turn.TodoID), model.Steer{Text: in.Text, At: tx.Now, Delivery: model.Pending}
	if todo.Finished() {
		steer.Delivery = model.NotDelivered
		return Steered{turn, &steer}, nil
	}
	todo.Attempt.Steers = append(todo.Attempt.Steers, steer)
	b.record("turn.steered", turn.ID, &todo.Rev, "")
	if b.save(todo); todo.TurnID != "" && b.turn(todo.TurnID).Managed() {
		b.halt(b.turn(todo.TurnID), model.HaltSteer)
	}
	return Steered{turn, &steer}, nil
}

// interruptTurn leaves alone a Turn that has ended, or whose host has: the real ending stands.
func interruptTurn(tx *store.Tx, by model.Actor, in TurnRef) (Steered, error) {
	b, turn, err := openTurn(tx, by, in.ID)
	if err != nil || !turn.Live(tx.Now) {
		return Steered{Turn: turn}, err
	}
	b.record("turn.halted", turn.ID, new(turn.Seq), "")
	if b.halt(turn, model.HaltInterrupt); !turn.Managed() {
		b.Turn = turn
		b.leave(model.Interrupted, "The owner interrupted it.")
	}
	return Steered{Turn: turn}, nil
}

func (b *Board) halt(turn *model.Turn, why model.Halt) {
	if turn.Halt != model.HaltInterrupt {
		turn.Halt = why
		turns.Update(b.tx, turn)
	}
}

// holdAfter keeps an interrupted Todo from simply starting again.
func (b *Board) holdAfter(turn *model.Turn) {
	if turn.Halt == model.HaltInterrupt && (turn.Outcome == model.Interrupted || turn.Outcome == model.Cancelled) {
		b.ask(&model.Gate{Kind: model.AskQuestion, Blocks: []string{turn.TodoID},
			Question: fmt.Sprintf("You interrupted the work on %q. Should it go on?", model.Clip(b.Todo(turn.TodoID).Title, 80))})
	}
}

// settleSteers gives a Todo's pending corrections their outcome, and reports whether it had any.
func settleSteers(todo *model.Todo, delivery model.SteerDelivery) (had bool) {
	for i, steer := range todo.Attempt.Steers {
		if steer.Delivery == model.Pending {
			todo.Attempt.Steers[i].Delivery, had = delivery, true
		}
	}
	return had
}

// Steers are a Todo's corrections, for a brief that is about to carry them.
func (b *Board) Steers(todo *model.Todo) []model.Steer {
	if settleSteers(todo, model.Delivered) {
		b.save(todo)
	}
	return todo.Attempt.Steers
}
