package runner

import (
	"fmt"
	"strings"
	"time"

	"yomp/internal/model"
)

// tagged says which worker a line is about, if there are several.
func (w *worker) tagged(text string) string {
	if len(w.workers) == 1 || text == "" {
		return text
	}
	return fmt.Sprintf("[%d] %s", w.number, text)
}

func (w *worker) doing(text string) { w.Display.Live(w.number, w.tagged(text), time.Now()) }

func (t *turn) sayStart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	label := "Checking kept work"
	if work := t.terms.Todo.Attempt.Submission; work != nil && work.Accepted != "" {
		label = "Landing"
	} else if work == nil {
		t.begun++
		label = fmt.Sprint("Turn ", t.begun)
	}
	t.Display.Line(t.tagged(label + ": " + model.Clip(t.terms.Todo.Title, 100)))
}

// sayOutcome reports how a Turn ended, and what it cost.
func (t *turn) sayOutcome(ended *model.Turn, todo *model.Todo) {
	outcome, reason := string(ended.Outcome), ended.Reason
	switch {
	case todo.Commit != "":
		if outcome = fmt.Sprintf("landed %.8s, %s", todo.Commit, todo.Proof); ended.Free && todo.Proof != model.Measured {
			reason = ""
		}
	case ended.Outcome == model.Submitted && todo.Status == model.Waiting:
		outcome = "needs a review"
	case ended.Outcome == model.Refused && todo.Finished():
		outcome = "rejected"
	case ended.Report.Verdict != "":
		outcome, reason = string(ended.Report.Verdict)+"ed", model.Clip(ended.Report.Note, 200)
	}
	switch {
	case ended.Free:
	case ended.Outcome == model.Cancelled:
		outcome, reason = "not counted", model.Clip(reason, 200)
		t.mu.Lock()
		t.begun--
		t.mu.Unlock()
	default:
		cost := append([]string{ended.EndedAt.Sub(ended.StartedAt).Round().String()}, ended.Usage.Amounts()...)
		outcome += " (" + strings.Join(cost, ", ") + ")"
	}
	lines := []string{t.tagged(strings.TrimRight("  "+outcome+". "+reason, " "))}
	if ended.Check.Failed() {
		output := strings.Split(ended.Check.Output, "\n")
		for _, line := range output[max(len(output)-6, 0):] {
			if line != "" {
				lines = append(lines, t.tagged("  | "+model.Shorten(line, 160)))
			}
		}
	}
	t.Display.Line(strings.Join(lines, "\n"))
}
