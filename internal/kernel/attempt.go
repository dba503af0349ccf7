package kernel

import (
	"fmt"

	"yomp/internal/model"
	"yomp/internal/store"
)

// In a measured Goal every work Todo is one attempt. It lands or is discarded, and
// yomp adds the next, which has no work of its own and so starts from the best.

// Measures reports whether a Todo is an attempt.
func (b *Board) Measures(todo *model.Todo) bool {
	return b.Goal.Metric != nil && todo.Kind == model.Work
}

// runnersOnly refuses an attempt to whoever would end it in files of their own.
func (b *Board) runnersOnly(todo *model.Todo) error {
	if !b.Measures(todo) {
		return nil
	}
	return model.Errorf(model.Blocked, "The Goal is measured, so Todo %s is done only by a gain that a runner has measured and landed.", todo.ID).
		Then("The owner starts one with yomp run, or stops measuring with %s.", b.Goal.Command(`goal configure --measure ""`))
}

// RecordMeasurement moves the best so far, unless the owner has changed what is measured since.
func (b *Board) RecordMeasurement(taken *model.Measurement) {
	m := b.Goal.Metric
	if m == nil || m.Command != taken.Conditions.Command || m.Direction != taken.Conditions.Direction {
		return
	}
	b.calibrated = true
	switch taken.Status {
	case model.StandsBaseline:
		m.Best, m.Start, m.Spread, m.Passes = taken, taken.Value, model.Spread(taken.Samples), ""
	case model.StandsLanded:
		m.Best, m.Spread, m.Gains, m.Misses = taken, model.Spread(taken.Samples), m.Gains+1, 0
	default:
		m.Spread = max(m.Spread, model.Spread(model.Known(taken.Against).Samples))
	}
}

// Needless takes the Goal's check on the best so far, before a launch. If the search
// is over, it ends the caller's Turn at no cost, and reports so.
func (b *Board) Needless(check *model.CheckResult) bool {
	if b.Goal.Metric == nil {
		return false
	}
	b.calibrated = true
	b.vouch(check)
	ending, _ := b.searchEnding()
	if ending == "" || !b.Todo(b.Turn.TodoID).GoalCheck {
		return false
	}
	b.leave(model.Cancelled, ending)
	b.conclude(nil)
	return true
}

func (b *Board) vouch(check *model.CheckResult) {
	if m := b.Goal.Metric; m != nil && check.Passed() {
		m.Passes = check.Command
	} else if m != nil && check.Failed() {
		m.Passes = ""
	}
}

// discard ends an attempt that did not land.
func (b *Board) discard(todo *model.Todo, reason string) {
	b.calibrated = true
	b.Goal.Metric.Misses++
	b.finish(todo, model.Superseded, reason)
	b.conclude(nil)
}

// searchEnding says why there are no more attempts, if so, and whether that makes the Goal done.
func (b *Board) searchEnding() (ending string, done bool) {
	m := b.Goal.Metric
	sound := m.Best != nil && (b.Goal.Check == "" || m.Passes == b.Goal.Check)
	dry := "The last attempt gained nothing"
	if m.Misses > 1 {
		dry = fmt.Sprint(m.Misses, " attempts in a row gained nothing")
	}
	switch {
	case sound && m.Reached():
		return fmt.Sprintf("The target of %s is met, at %s.", model.Figure(*m.Target), m.Best.Amount(*m.Best.Value)), true
	case m.Misses < m.Patience:
		return "", false
	case !sound:
		return dry + ", and the Goal's check has not passed.", false
	case m.Target != nil:
		return fmt.Sprintf("%s, and %s is short of the target of %s.", dry, m.Best.Amount(*m.Best.Value), model.Figure(*m.Target)), false
	case m.Gains == 0:
		return dry + ", and nothing has beaten the baseline.", false
	}
	return fmt.Sprintf("%s, so %s stands as the best.", dry, m.Best.Amount(*m.Best.Value)), true
}

// pursue is how a measured Goal concludes: with the next attempt, or with the end of the search.
func (b *Board) pursue() {
	ending, done := b.searchEnding()
	if done && !b.calibrated {
		ending = "" // the branch may have moved since the best was taken, so a runner must look, which launches nothing
	}
	if ending != "" {
		b.dropAttempts(ending)
	}
	switch {
	case b.Goal.Unfinished() > 0:
	case ending == "":
		next := b.chore(model.Work, b.Goal.Objective, "")
		next.GoalCheck, next.Priority = true, model.DefaultPriority
		b.add(next)
	case done:
		b.setStatus(model.GoalDone, "")
		b.Goal.Metric.Ending = ending
	default:
		b.Stop(ending)
		b.Goal.Metric.Ending = ending
	}
}

// dropAttempts spares those that are under way, and those that the owner wrote.
func (b *Board) dropAttempts(reason string) {
	for _, id := range store.Values[string](b.tx, `SELECT todo_id FROM todos WHERE goal_id = $1 AND status IN ('open', 'waiting') AND kind = 'work'
		AND (author <> 'owner' OR goal_check = 1) AND rank >= 0 ORDER BY seq`, b.Goal.ID) {
		b.finish(b.Todo(id), model.Superseded, reason)
	}
}

// reconsider follows the owner's change to the Metric. It may end the search, or reopen a Goal that is done.
func (b *Board) reconsider() {
	if b.Goal.Metric == nil {
		return
	}
	if ending, done := b.searchEnding(); done && b.Goal.Status == model.GoalDone {
		b.Goal.Metric.Ending = ending
	} else if b.Goal.Status == model.GoalDone {
		b.setStatus(model.GoalActive, "")
	}
	b.conclude(nil)
}
