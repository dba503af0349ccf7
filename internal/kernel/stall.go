package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/rule"
)

// tally keeps the streaks that the brakes read. Progress comes from trees and
// checks. Only outside git, where there are no trees, is it taken on the agent's word.
func (b *Board) tally(turn *model.Turn, todo *model.Todo, s Settlement) {
	streak, attempt, waits := &b.Goal.Streak, &todo.Attempt, b.Waits(todo)
	if s.Check != nil || s.Failure != nil {
		attempt.Failure = s.Failure
	}
	if waits {
		attempt.Failures = 0
	} else if (s.Failure != nil || s.Outcome == model.Refused) && (!turn.Free || !s.Crashed) {
		attempt.Failures++
	}
	if turn.Free {
		return
	}
	if streak.Crashes++; !s.Crashed || s.Outcome == model.Complete {
		streak.Crashes = 0
	}
	if turn.Kind != model.Work {
		return
	}
	asked := s.Ask != "" || b.barrier(turn.AgentID) != nil || slices.ContainsFunc(b.pending(todo.ID, 1), func(w model.Wait) bool { return w.Kind == model.WaitGate })
	streak.Worked++
	switch {
	case turn.Advanced || asked || s.Outcome == model.Complete || s.Outcome == model.Submitted || turn.Tree == "" && s.Outcome == model.Progress:
		streak.Idle, streak.Planned, streak.Replanned, attempt.Idle = 0, 0, false, 0
		if attempt.Replanned == model.CauseIdle {
			attempt.Replanned = ""
		}
	case turn.Seq < streak.Since: // it began before the replan, so it says nothing of that
	case waits && (streak.Planned == 0 || turn.Seq < streak.Planned):
		// Splitting or putting off a Todo is excused for one round of Turns.
		streak.Planned = cmp.Or(streak.Planned, b.Goal.Seq)
	default:
		streak.Idle++
		attempt.Idle++
	}
	blocker := ""
	if s.Report.Outcome == model.Stuck && !asked && !waits {
		blocker = strings.ToLower(model.Clip(s.Report.Note, 200))
	}
	attempt.Blocker, attempt.SameBlocker = blocker, blocker != "" && blocker == attempt.Blocker
}

// sidestep counts a Turn that superseded or dropped its own Todo as one without
// progress, or an agent could do that for ever. heir takes the Todo's place.
func (b *Board) sidestep(heir *model.Todo) {
	if b.Turn.Seq > b.Goal.Streak.Since && b.Goal.Unfinished() > 0 {
		b.Goal.Streak.Idle++
		b.brake(heir)
		b.save(heir)
	}
}

// brake stops work on a Todo that is going nowhere, with a replan or a question. The caller saves the Todo.
func (b *Board) brake(todo *model.Todo) {
	streak, attempt := &b.Goal.Streak, &todo.Attempt
	switch stall := rule.Brake(*streak, *attempt); {
	case stall.Reason == "" || b.Goal.Status != model.GoalActive || b.barrier("") != nil:
	case stall.Replan == "":
		b.askToGoOn(todo, stall.Reason)
	case !b.Replanning():
		streak.Replanned = streak.Replanned || stall.Replan == model.CauseIdle
		streak.Idle, attempt.Idle, attempt.Replanned = 0, 0, stall.Replan
		if stall.Replan == model.CauseFailing {
			attempt.Failures = 0
		}
		b.replan(stall.Replan, "work on "+todo.ID+" has stalled", stall.Reason, todo.ID)
		streak.Since = b.Goal.Seq
	}
}

// askToGoOn parks the Goal on a Gate, and gives it a fresh start for after the answer.
func (b *Board) askToGoOn(todo *model.Todo, why string) {
	attempt := &todo.Attempt
	b.Goal.Streak = model.Streak{Since: b.Goal.Seq}
	attempt.Idle, attempt.Failures, attempt.Replanned, attempt.SameBlocker = 0, 0, "", false
	var detail []string
	for _, last := range b.Tried(todo, 1) {
		if detail = append(detail, "The last Turn: "+last.Reason); last.Report.Note != "" {
			detail = append(detail, "The agent said: "+last.Report.Note)
		}
	}
	if failure := attempt.Failure; failure != nil {
		detail = append(detail, "$ "+failure.Command, failure.Output)
	}
	b.ask(&model.Gate{
		Kind: model.AskStall, Scope: model.ScopeGoal, Detail: strings.Join(detail, "\n"),
		Question: fmt.Sprintf("Work on %q has stalled. %s Go on? Approve with a note to guide the agent, or reject to stop the Goal.", model.Clip(todo.Title, 80), why),
	})
}
