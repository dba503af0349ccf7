package kernel

import (
	"cmp"
	"fmt"

	"yomp/internal/guard"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// Terms are what work on a Todo is judged by. Checks take time and run outside
// any transaction, so a settlement must show that its terms still stand.
type Terms struct {
	Goal     *model.Goal
	Todo     *model.Todo
	Policy   guard.Policy
	Approved []string // the changes to pinned things that the owner let through
	Waits    bool     // the Todo has a Gate or other Todos open
	Last     bool     // finishing it finishes the Goal
}

// Terms reads the terms for a Todo. With no Todo they are the Goal's alone.
func (b *Board) Terms(todo *model.Todo) Terms {
	terms := Terms{
		Goal: b.Goal, Todo: todo, Last: b.Goal.Unfinished() == 1,
		Policy: guard.Policy{Checks: b.checksInForce(todo), Measure: aims(b.Goal.Metric).command, Protect: b.Goal.Protect, Unpinned: b.Goal.Unpinned},
	}
	if todo == nil {
		return terms
	}
	terms.Last = terms.Last && !todo.Kind.Aside()
	terms.Waits = b.Waits(todo) || b.barrier(b.by.Name()) != nil
	for _, gate := range b.gatesOf(todo.ID) {
		if gate.Status == model.Approved {
			terms.Approved = append(terms.Approved, gate.Covers...)
		}
	}
	return terms
}

// Stand refuses terms that have moved since they were read.
func (b *Board) Stand(terms Terms) error {
	if b.Terms(b.Todo(terms.Todo.ID)).basis() == terms.basis() {
		return nil
	}
	return model.Errorf(model.Stale, "Todo %s or its Goal changed while the check ran.", terms.Todo.ID).Then("Try again.")
}

func (t Terms) basis() string {
	return fmt.Sprint(t.Goal.Check, t.Goal.CheckBy, t.Goal.Reviews, t.Goal.Protect, t.Goal.Unpinned, t.Todo.Version,
		t.Todo.Attempt.Submission == nil, t.Waits, t.Last && t.Goal.Check != "" && t.Goal.Metric == nil, t.Policy.Measure, aims(t.Goal.Metric).direction)
}

// Unhindered refuses an agent while the Goal is stopped, or a Gate bars the whole Goal or the caller.
func (b *Board) Unhindered() error {
	var unmet model.Unmet
	if b.by.IsOwner() {
		return nil
	}
	if b.Goal.Status == model.GoalStopped {
		unmet.Add(model.Errorf(model.Blocked, "The Goal is stopped: %s", b.Goal.Reason).Then("The owner can resume it with %s.", b.Goal.Command("goal resume")))
	}
	unmet.Add(b.Barred(b.by.Name()))
	return unmet.Err()
}

// Barred is nil unless a Gate bars the whole Goal or an Agent.
func (b *Board) Barred(agentID string) error {
	if gate := b.barrier(agentID); gate != nil {
		return model.Errorf(model.Blocked, "Gate %s is open: %s", gate.ID, model.Clip(gate.Question, 200)).Then("The owner answers with %s.", gate.Answers())
	}
	return nil
}

// MayComplete lists all that stands between a Todo and done, apart from its checks.
func (b *Board) MayComplete(todo *model.Todo) error {
	var waits []model.Wait
	for _, wait := range b.pending(todo.ID, shortList) {
		// The owner's word stands in for a review or a replan.
		if !b.by.IsOwner() || wait.Kind != model.WaitReview && wait.Kind != model.WaitReplan {
			waits = append(waits, wait)
		}
	}
	unmet := b.waitErrors(todo, waits)
	unmet.Add(b.runnersOnly(todo))
	if todo.Kind != model.Replan { // its own question may be what bars the Goal
		unmet.Add(b.Unhindered())
	}
	if len(unmet) > 0 && b.Turn != nil {
		last := unmet[len(unmet)-1]
		last.Next += fmt.Sprintf("\nTo end your Turn meanwhile, use `yomp done --turn-id %s --outcome blocked`.", b.Turn.ID)
	}
	return unmet.Err()
}

// Settlement is a Ruling with the facts to keep.
type Settlement struct {
	rule.Ruling
	Report    model.Report
	Crashed   bool
	Check     *model.CheckResult
	GoalCheck *model.CheckResult
	Landed    string   // the commit on the Goal's branch
	Covers    []string // for a Gate on pinned things: their new contents
	Diff      string   // and what the owner should see

	Measurement *model.Measurement `json:",omitempty"` // of a measured Goal's attempt, if this ends it
}

// Settle ends the caller's Turn: result, Todo, spend, successors and Goal together.
// A landing that happened is settled even if the Turn has ended since.
func (b *Board) Settle(s Settlement) {
	switch b.Turn.Kind {
	case model.Replan:
		b.settleReplan(s)
		return
	case model.KindRequest:
		b.settleRequest(s)
		return
	case model.KindReport:
		b.settleNarrative(s.Report, "")
		return
	}
	defer b.reviewPlan()
	turn, todo := b.Turn, b.Todo(b.Turn.TodoID)
	if turn.Outcome == "" {
		turn.Report, turn.Proof, turn.Check = s.Report, s.Proof, cmp.Or(s.Failure, s.Check)
		b.end(turn, s.Outcome, s.Reason)
		todo.TurnID = ""
	}
	if todo.Finished() {
		return
	}
	b.tally(turn, todo, s)
	switch {
	case s.Outcome == model.Complete:
		b.vouch(s.GoalCheck)
		b.Complete(todo, s)
		return
	case s.Discard:
		b.discard(todo, s.Reason)
		return
	case s.Outcome == model.Submitted:
		review := b.chore(model.Review, "Review: "+model.Clip(todo.Title, 100), s.Reason)
		review.Attempt.Subject = todo.ID
		b.add(review)
		b.block(todo.ID, model.Wait{Kind: model.WaitReview, ID: review.ID})
	case s.Ask == model.AskPinned:
		b.ask(&model.Gate{Kind: s.Ask, Blocks: []string{todo.ID}, Covers: s.Covers, Detail: s.Diff,
			Question: fmt.Sprintf("%s Allow that for %q?", s.Reason, model.Clip(todo.Title, 80))})
	case s.Ask == model.AskNoChange:
		b.ask(&model.Gate{Kind: s.Ask, Blocks: []string{todo.ID}, Detail: s.Report.Note,
			Question: fmt.Sprintf("The agent changed nothing for %q, and says: %s Count it as done?", model.Clip(todo.Title, 80), model.Clip(s.Report.Note, 300))})
	default:
		if todo.Attempt.Submission = nil; b.Measures(todo) && s.Outcome != model.Refused && !b.Waits(todo) {
			todo.Attempt.HeldBack++
		}
	}
	b.brake(todo)
	b.save(todo)
}

// Complete marks an accepted Todo done, and the Goal too if it was the last.
func (b *Board) Complete(todo *model.Todo, s Settlement) {
	todo.Proof, todo.Commit, b.Goal.Landed = s.Proof, s.Landed, cmp.Or(s.Landed, b.Goal.Landed)
	b.finish(todo, model.Done, string(s.Proof)+": "+cmp.Or(s.Report.Note, s.Reason))
	b.conclude(s.GoalCheck)
}

// Close is the owner's word that a Todo is done, once its check has passed.
func (b *Board) Close(todo *model.Todo, s Settlement) {
	s.Proof, s.Reason = model.Claimed, "The owner closed it."
	if b.Goal.Landed != "" && !todo.Attempt.Repair {
		s.GoalCheck = nil // it ran in the owner's files, and the Goal's work is on its branch
	}
	b.Complete(todo, s)
	b.movePlan(false)
}

// CloseRepair withdraws a Todo that only had to make the Goal's check pass, which it does already. That is no work done.
func (b *Board) CloseRepair(result *model.CheckResult) {
	const reason = "The Goal's check passes already."
	b.Turn.Free = true
	b.leave(model.Complete, reason)
	if todo := b.Todo(b.Turn.TodoID); !todo.Finished() {
		b.finish(todo, model.Superseded, reason)
	}
	b.conclude(result)
}
