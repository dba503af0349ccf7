package kernel

import (
	"errors"
	"fmt"

	"yomp/internal/model"
)

// Halted tells the owner why a run has ended. That stands until the next one starts.
func (b *Board) Halted(cause error) {
	b.Goal.Trouble = cause.Error()
	if known, ok := errors.AsType[*model.Error](cause); ok {
		b.Goal.Trouble += "\n" + known.Next
	}
	b.record("run.halted", b.Goal.ID, nil, cause.Error())
}

// AskAboutCheck parks the caller's Todo, whose check cannot start, and leaves other work to go on.
func (b *Board) AskAboutCheck(result *model.CheckResult) {
	todo := b.Todo(b.Turn.TodoID)
	b.GiveUp("Its check cannot start.")
	b.ask(&model.Gate{
		Kind: model.AskCheck, Blocks: []string{todo.ID}, Detail: "$ " + result.Command + "\n" + result.Output,
		Question: fmt.Sprintf("The check of %q cannot start. Install what it runs and approve, or change it with todo update.", model.Clip(todo.Title, 80)),
	})
}

// Postpone ends the caller's Turn, and keeps its Submission waiting until a command passes.
func (b *Board) Postpone(reason, until string) {
	// The owner hears of it once, however much work queues up behind the same thing.
	if probes.First(b.tx, `WHERE goal_id = $1 AND command = $2`, b.Goal.ID, until) == nil {
		b.record("run.halted", b.Goal.ID, nil, reason)
	}
	b.setProbe(b.Todo(b.Turn.TodoID), model.Probe{Command: until, By: model.ByYomp, Every: 2 * model.Second})
	b.GiveUp(reason)
}
