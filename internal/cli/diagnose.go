package cli

import (
	"fmt"
	"strings"

	"yomp/internal/diagnose"
	"yomp/internal/model"
)

// diagnosed shows the result of `diagnose`, and reports whether it is that.
func (p *page) diagnosed(result any) bool {
	d, ok := result.(*diagnose.Diagnosis)
	if !ok {
		return false
	}
	p.row("State", fmt.Sprintf("%s (Goal %s, as of %s)\n%s", d.State, d.GoalID, d.AsOf, d.Reason))
	for _, f := range d.Turns {
		of := f.Binding
		p.row("Turn", fmt.Sprintf("%s (%s)", of.TurnID, joined("Agent "+of.AgentID, of.Host, strings.TrimSuffix("thread "+of.ThreadID, "thread "))))
		if len(d.Turns) > 1 {
			p.row("", string(f.State)+": "+f.Reason)
		}
		if r := f.Receipt; r != nil {
			integrity, calls := "intact", "no tool calls reported"
			if !r.Intact {
				integrity, calls = "damaged", ""
			} else if f.Calls != nil {
				calls = model.Plural(*f.Calls, "tool call")
			}
			summary := joined(integrity, model.Plural(r.Records, "record"), calls, "SHA-256 "+r.SHA256[:16]+"…")
			p.row("Receipt", strings.Join(append([]string{summary}, r.Problems...), "\n"))
		}
	}
	return true
}
