package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/store"
)

// replan queues a replan ahead of all work. subject is the Todo that it is about, if any.
func (b *Board) replan(cause model.Cause, title, body, subject string) *model.Todo {
	replan := b.chore(model.Replan, "Replan: "+title, body)
	replan.Attempt.Cause, replan.Attempt.Subject, b.Goal.Streak.Worked = cause, subject, 0
	b.add(replan)
	return replan
}

// Replanning reports whether a replan is unfinished.
func (b *Board) Replanning() bool {
	ids := store.Values[string](b.tx, `SELECT todo_id FROM todos WHERE goal_id = $1 AND status IN ('open', 'waiting', 'running') AND rank = $2`,
		b.Goal.ID, model.RankReplan)
	return slices.ContainsFunc(ids, func(id string) bool { return len(b.lapsed) == 0 || !b.Todo(id).Finished() })
}

// reviewPlan asks for the periodic replan, but only when there is work to steer.
// Work that is going nowhere is left to the brakes.
func (b *Board) reviewPlan() {
	goal := b.Goal
	if goal.Streak.Idle > 0 || goal.Streak.Planned != 0 {
		return
	}
	if goal.ReviewEvery == 0 || goal.Streak.Worked < goal.ReviewEvery || goal.Status != model.GoalActive || b.Replanning() || b.barrier("") != nil {
		return
	}
	if store.Value[int](b.tx, `SELECT 1 FROM todos WHERE goal_id = $1 AND status = 'open' AND rank >= 0 LIMIT 1`, goal.ID) == 1 {
		b.replan(model.CausePeriodic, "review the plan", fmt.Sprintf("%s have passed. Does the plan still lead to the objective?", model.Plural(goal.Streak.Worked, "work Turn")), "")
	}
}

// movePlan notes a change to the plan, which makes every other replan's brief
// stale. decisive says that it would settle a replan after a stall.
func (b *Board) movePlan(decisive bool) {
	current := b.Turn != nil && b.Turn.ReadSeq >= b.Goal.PlanSeq
	b.Goal.PlanSeq = b.Goal.Seq
	if b.Turn == nil || b.Turn.Kind != model.Replan {
		return
	}
	if b.Turn.Advanced = b.Turn.Advanced || decisive; current {
		b.Turn.ReadSeq = b.Goal.Seq
	}
	turns.Update(b.tx, b.Turn)
}

// Briefed notes the capture of the brief that the caller has just been given. A
// replan's agent has now read the plan as it stands.
func (b *Board) Briefed(context string) {
	b.Turn.Context, b.Turn.ReadSeq = context, b.Goal.Seq
	b.tx.Exec(`UPDATE turns SET context = $2, read_seq = $3 WHERE turn_id = $1`, b.Turn.ID, context, b.Turn.ReadSeq)
}

// MayReplan lists what keeps a report from settling the caller's replan.
func (b *Board) MayReplan(replan *model.Todo, report model.Report) error {
	var unmet model.Unmet
	if b.Turn.ReadSeq < b.Goal.PlanSeq {
		var moves []string
		for _, event := range events.All(b.tx, `WHERE goal_id = $1 AND seq > $2 AND kind NOT LIKE 'turn.%' ORDER BY seq DESC LIMIT $3`, b.Goal.ID, b.Turn.ReadSeq, shortList) {
			moves = append(moves, fmt.Sprintf("%s %s by %s: %s", event.Kind, event.Subject, event.Actor, event.Detail))
		}
		counts := b.Goal.Todos
		unmet.Add(model.Errorf(model.Stale, "The plan has moved since you read the brief. It has %d open, %d waiting and %d running Todos.\n%s",
			counts.Open, counts.Waiting, counts.Running, strings.Join(reversed(moves), "\n")).
			Then("Read it again with `yomp next --turn-id %s`, then decide.", b.Turn.ID))
	}
	switch d := report.PlanDecision; {
	case d.Decision == "" && d != model.PlanDecision{}, d.Decision != "" && (d.Reason == "" || d.Evidence == "" || d.NextProbe == ""):
		unmet.Add(model.Errorf(model.Invalid, "The decision is incomplete.").Then("Give the decision, its reason, the evidence and the next probe."))
	case len([]rune(d.Approach+d.Acceptance)) > 2000:
		unmet.Add(model.Errorf(model.Invalid, "The direction is too long for every brief to carry.").Then("Keep the approach and acceptance within 2,000 characters."))
	case d.Decision == "ask" && b.listGates(model.GateOpen, 0).Matched == 0:
		unmet.Add(model.Errorf(model.Blocked, "The decision is to ask, but no Gate is open.").Then("Open a Gate with your question first."))
	}
	unmet.Add(b.rejectionError(replan))
	// A managed agent gets this chance to do better. Once its Turn ends, the owner is asked.
	if b.Turn.Managed() && replan.Attempt.Cause.Stall() && !b.changedPlan(replan, report) {
		unmet.Add(model.Errorf(model.Blocked, "After a stall, only a real change settles a replan.").Then("Add or supersede a Todo, give a different approach, or open a Gate."))
	}
	return unmet.Err()
}

func (b *Board) changedPlan(replan *model.Todo, report model.Report) bool {
	newApproach := report.Approach != "" && !strings.EqualFold(model.Clip(report.Approach, 4000), model.Clip(b.Goal.Direction.Approach, 4000))
	return newApproach || store.Value[int](b.tx, `SELECT 1 FROM turns WHERE todo_id = $1 AND advanced = 1 LIMIT 1`, replan.ID) == 1
}

// settleReplan ends a replan's Turn. It gets one: what that does not settle goes to the owner, or lapses.
func (b *Board) settleReplan(s Settlement) {
	turn, replan := b.Turn, b.Todo(b.Turn.TodoID)
	cause, changed := replan.Attempt.Cause, b.changedPlan(replan, s.Report)
	unanswered := !changed && s.Report.Decision == ""
	turn.Report, replan.TurnID = s.Report, ""
	b.steer(s.Report.PlanDecision, replan)

	switch unrevised := b.rejectionError(replan); {
	case b.Waits(replan):
		b.leave(model.Stuck, "The replan waits on a Gate.")
	case unrevised != nil:
		b.leave(model.Refused, unrevised.Error())
		b.askToGoOn(replan, "The replan did not work around your rejection.")
	case cause.Stall() && !changed:
		b.end(turn, model.Stuck, "The replan changed nothing, so the owner is asked.")
		b.finish(replan, model.Superseded, turn.Reason)
		if subject := b.Todo(replan.Attempt.Subject); !subject.Finished() || b.Goal.Unfinished() > 0 {
			b.askToGoOn(subject, replan.Body+" A replan changed nothing.")
			b.save(subject)
		}
		b.conclude(nil)
	case unanswered && cause == model.CauseObjective && s.Crashed:
		b.leave(model.Refused, s.Reason)
		b.Goal.Streak.Crashes++
		b.brake(replan)
	case unanswered && cause != model.CauseRejection && (turn.Managed() || cause == model.CausePeriodic):
		b.end(turn, model.Complete, "The replan recorded no decision, so the plan stands.")
		b.finish(replan, model.Superseded, turn.Reason)
		b.conclude(s.GoalCheck)
	default:
		turn.Proof, s.Proof, s.Reason = model.Claimed, model.Claimed, "The replan is settled."
		b.end(turn, model.Complete, strings.TrimSpace(s.Reason+" "+s.Report.Summary()))
		b.Complete(replan, s)
	}
}

// LastDecision is that of a replan among the Goal's last few Turns, if there is one.
func (b *Board) LastDecision() *model.PlanDecision {
	for _, turn := range turns.All(b.tx, `WHERE goal_id = $1 ORDER BY seq DESC LIMIT 3`, b.Goal.ID) {
		if turn.Report.Decision != "" {
			return &turn.Report.PlanDecision
		}
	}
	return nil
}

// steer records a new version of the Goal's direction, if the agent gave one.
func (b *Board) steer(d model.PlanDecision, replan *model.Todo) {
	old := b.Goal.Direction
	revised := model.Direction{Version: old.Version, Approach: cmp.Or(d.Approach, old.Approach), Acceptance: cmp.Or(d.Acceptance, old.Acceptance)}
	if revised == old {
		return
	}
	revised.Version++
	b.Goal.Direction = revised
	b.record("goal.direction", b.Goal.ID, &b.Goal.Rev, fmt.Sprintf("version %d: %s", revised.Version, revised.Approach))
	b.movePlan(false)
	// The stalled thread is full of the old approach.
	if replan.Attempt.Subject != "" {
		subject := b.Todo(replan.Attempt.Subject)
		subject.Attempt.Thread = ""
		b.save(subject)
	}
}
