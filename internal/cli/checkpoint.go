package cli

import (
	"fmt"

	"yomp/internal/checkpoint"
	"yomp/internal/model"
)

// checkpointed shows a result of the operations on checkpoints, and reports whether it is one.
func (p *page) checkpointed(result any) bool {
	switch value := result.(type) {
	case *checkpoint.Captured:
		p.checkpoint(value.Summary)
		p.row("Fork", fmt.Sprintf("`yomp checkpoint fork --root %s --expected-sha256 %s`", model.ShellWord(value.Root), value.SHA256))
	case *checkpoint.Verified:
		if p.checkpoint(value.Summary); value.Pinned {
			p.line("Verified: every file matches the manifest, which has the expected digest.")
		} else {
			p.line("Verified: every file matches the manifest. Give --expected-sha256 to be sure of the manifest too.")
		}
	case *checkpoint.Forked:
		p.forked(value)
	default:
		return false
	}
	return true
}

func (p *page) checkpoint(s checkpoint.Summary) {
	p.row("Folder", fmt.Sprintf("%s (%s, %s)", s.Root, model.Plural(s.Files, "file"), model.Plural(s.Bytes, "byte")))
	p.row("SHA-256", s.SHA256)
	p.row("Goal", fmt.Sprintf("%s, as of %s", s.GoalID, s.CapturedAt))
	p.row("Commit", s.Commit)
	for _, t := range s.Threads {
		p.row("Thread", t.ID+" ("+t.Host+")")
	}
	for _, note := range s.Notes {
		p.row("Note", note)
	}
}

func (p *page) forked(f *checkpoint.Forked) {
	p.goal(f.Goal)
	p.row("Model", model.Known(f.Model))
	p.row("From", fmt.Sprintf("Goal %s, checkpoint %.12s", f.From, f.SHA256))
	p.row("Todos", fmt.Sprintf("%d open, %d waiting, %d done", f.Todos.Open, f.Todos.Waiting, f.Todos.Done))
	for _, t := range f.Threads {
		use := "no Todo is left to resume it"
		if t.TodoID != "" {
			use = "Todo " + t.TodoID + " resumes it"
		}
		p.row("Thread", fmt.Sprintf("%s (%s), a copy; %s", t.ID, t.Host, use))
	}
	for _, gate := range f.Gates {
		p.gate(gate)
	}
	for _, note := range f.Notes {
		p.row("Note", note)
	}
	p.line("\nThe original's limits, approvals, schedules, monitors, notices and extra access did not come along.")
	if f.Goal.Status == model.GoalDone {
		p.line("The Goal is done. Adding a Todo reopens it; fork with --todo TITLE for one that goes on in the thread.")
	} else {
		p.line("Nothing has launched. Go on with %s.", f.Goal.Command("run"))
	}
}
