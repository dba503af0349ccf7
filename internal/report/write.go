package report

import (
	"fmt"
	"slices"
	"strings"

	"yomp/internal/calendar"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/view"
)

// style is how a document marks its parts, and keeps what people and models wrote from becoming markup.
type style struct {
	title, heading string
	safe, code     func(string) string
}

func oneLine(text string) string { return op.Escape(strings.Join(strings.Fields(text), " ")) }

// Text is the Report as plain text. Only yomp's own headings and sentences start a line without "- " or "> ".
func (r *Report) Text() string {
	return r.write(style{safe: oneLine, code: func(command string) string { return command }})
}

// Markdown is the Report as a document.
func (r *Report) Markdown() string {
	return r.write(style{"# ", "## ", view.Inline, func(command string) string { return "`" + command + "`" }})
}

type document struct {
	strings.Builder
	style
	*Report
}

func (d *document) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *document) section(format string, args ...any) {
	if d.line("\n"+d.heading+format, args...); d.heading != "" {
		d.line("")
	}
}

func (d *document) more(all int64, listed int, command string) {
	if more := all - int64(listed); more > 0 {
		d.line("- and %d more: %s", more, d.code("yomp "+command+" --goal-id "+d.GoalID))
	}
}

func (r *Report) write(s style) string {
	const layout = "Mon 2 Jan 2006 15:04"
	d := &document{style: s, Report: r}
	d.line("%sReport on %s, %s to %s", s.title, s.safe(r.GoalID), calendar.Local(r.Since, r.Zone).Format(layout), calendar.Local(r.Until, r.Zone).Format(layout+" MST"))
	d.line("\n- Objective: %s\n- The Goal is %s.", s.safe(model.Clip(r.Objective, 1000)), r.Status)
	if r.Narrative != nil {
		d.section("Narrative (model-written, by Agent %s)", s.safe(r.Narrative.AgentID))
		for line := range strings.Lines(strings.TrimSpace(r.Narrative.Text)) {
			d.line("%s", strings.TrimSpace("> "+s.safe(line)))
		}
	}
	d.needs()
	d.spend()
	d.next()
	d.landed()
	d.failed()
	if r.PeriodID != "" {
		d.line("\nEnd of report %s.", r.PeriodID)
	}
	return d.String()
}

func (d *document) needs() {
	if d.section("Needs you"); len(d.Needs) == 0 {
		d.line("- Nothing.")
	}
	for _, need := range d.Needs {
		if need.GateID != "" {
			d.line("- Gate %s: %s (%s, or reject)", need.GateID, d.safe(need.Text), d.code(need.Command))
		} else {
			d.line("- %s (%s)", d.safe(need.Text), d.code(need.Command))
		}
	}
}

func (d *document) spend() {
	d.section("Spent")
	if d.line("- In all: %s", d.Spent); d.PerTodo == nil {
		return
	}
	cost := fmt.Sprintf("%.1f Turns", d.PerTodo.Turns)
	least := ""
	if d.Spent.Unmeasured > 0 {
		least = "at least "
	}
	if tokens := d.PerTodo.Tokens; tokens != nil {
		cost += ", " + least + model.Plural(*tokens, "token")
	}
	if usd := d.PerTodo.USD; usd != nil {
		cost += ", " + least + model.UnitUSD.Amount(*usd)
	}
	d.line("- Per accepted Todo: %s", cost)
}

func (d *document) next() {
	d.section("Next")
	if d.Outlook != "" && d.Remaining > 0 {
		d.line("- %s", d.safe(d.Outlook))
	} else if d.Remaining == 0 {
		d.line("- Nothing is left to do.")
	}
	for _, todo := range d.Next {
		d.line("- %s (%s, %s, Todo %s)", d.safe(todo.Title), todo.Status, todo.Priority, todo.ID)
	}
	d.more(d.Remaining, len(d.Next), "todo list")
}

func (d *document) landed() {
	a := d.Accepted
	if a.Total == 0 {
		d.section("Landed")
		d.line("- Nothing.")
		return
	}
	measured := ""
	if a.Measured > 0 {
		measured = fmt.Sprintf("%d measured, ", a.Measured)
	}
	d.section("Landed: %s (%s%d checked, %d reviewed, %d claimed)", model.Plural(a.Total, "Todo"), measured, a.Checked, a.Reviewed, a.Claimed)
	for _, l := range d.Landed {
		proof := string(l.Proof)
		if l.Proof == model.Checked && l.Check != "" {
			proof += " by " + d.safe(model.Clip(l.Check, 80))
		}
		if l.Commit != "" {
			proof += fmt.Sprintf(", commit %.8s", l.Commit)
		}
		d.line("- %s (%s, Todo %s)", d.safe(l.Title), proof, l.TodoID)
	}
	d.more(a.Total, len(d.Landed), "results")
}

func (d *document) failed() {
	if d.Failures == 0 {
		d.section("Failed")
		d.line("- Nothing.")
		return
	}
	d.section("Failed: %s", model.Plural(d.Failures, "Turn"))
	for _, f := range d.Failed {
		d.line("- %s: %s (Turn %s; Todo %s is now %s)", d.safe(f.Title), d.safe(f.Reason), f.TurnID, f.TodoID, f.TodoStatus)
	}
	d.more(d.Failures, len(d.Failed), "history")
}

// facts is the Report in short, for an Agent that pays for each word.
func (r Report) facts() string {
	r.Landed, r.Failed, r.PeriodID = r.Landed[:min(len(r.Landed), 100)], r.Failed[:min(len(r.Failed), 30)], ""
	r.Needs = slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.PeriodID != "" }) // they may quote a refused citation
	return r.Text()
}
