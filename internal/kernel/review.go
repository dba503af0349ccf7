package kernel

import (
	"cmp"
	"fmt"

	"yomp/internal/model"
	"yomp/internal/rule"
)

// SettleReview ends a review's Turn. Accepted work goes back to the queue to
// land, rejected work goes back to its author, and silence goes to the owner.
func (b *Board) SettleReview(report model.Report, crash string) {
	if report.Verdict == "" && crash != "" {
		b.Settle(Settlement{Ruling: rule.Ruling{Outcome: model.Refused, Reason: crash}, Report: report, Crashed: true})
		return
	}
	review := b.Todo(b.Turn.TodoID)
	todo := b.Todo(review.Attempt.Subject)
	reason := "The review gave no verdict."
	switch work := todo.Attempt.Submission; {
	case work == nil:
		reason = "The work under review is gone."
	case report.Verdict == model.Accept:
		reason, work.Accepted = "The review accepted the work.", model.Reviewed
	case report.Verdict == model.Reject:
		reason = "The review rejected the work."
		todo.Attempt.Objection = cmp.Or(report.Note, "The review gave no reasons.")
		if todo.Attempt.RejectedTree = work.Tree; !b.Measures(todo) { // an attempt goes back to a runner, to be discarded
			todo.Attempt.Submission = nil
		}
		todo.Attempt.Failures++
	default:
		b.ask(&model.Gate{
			Kind: model.AskNoVerdict, Blocks: []string{todo.ID},
			Question: fmt.Sprintf("The review of %q gave no verdict. Land the work on your word?", model.Clip(todo.Title, 80)),
			Detail:   fmt.Sprintf("%s\nTo see the work: git diff %s...%s\n%s", review.Body, b.Goal.Branch, work.Commit, report.Note),
		})
	}
	b.Turn.Report, b.Goal.Streak.Crashes, review.TurnID = report, 0, ""
	b.end(b.Turn, model.Complete, reason)
	b.brake(todo)
	b.save(todo)
	b.Complete(review, Settlement{Ruling: rule.Ruling{Proof: model.Claimed, Reason: reason}})
}
