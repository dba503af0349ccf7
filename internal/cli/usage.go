package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"yomp/internal/ledger"
	"yomp/internal/model"
	"yomp/internal/usage"
)

func (p *page) usage(r *ledger.Report) {
	if r.Comparison != nil {
		p.logs("A", r)
		p.logs("B", r.Against)
		p.line("")
		p.comparison(r.GoalID, r.Against.GoalID, r.Comparison)
		return
	}
	p.row("Goal", r.GoalID)
	p.logs("Read", r)
	if r.Files == 0 {
		return
	}
	p.row("Control", controlShare(r.Control))
	rows := [][]string{usageHeading(""), usageRow("Total", r.Sum, "")}
	table := func(by, heading string, n int, row func(i int) []string) {
		if n == 0 || len(r.By) > 0 && !slices.Contains(r.By, by) {
			return
		}
		rows = append(rows, nil, usageHeading(heading))
		for i := range min(n, r.Limit) {
			rows = append(rows, row(i))
		}
		if n > r.Limit {
			rows = append(rows, []string{fmt.Sprintf("and %d more; raise --limit to see them.", n-r.Limit)})
		}
	}
	groups := func(by, heading string, list []usage.Group) {
		table(by, heading, len(list), func(i int) []string { return usageRow(list[i].Name, list[i].Sum, list[i].Host) })
	}
	days, goals := slices.Clone(r.Days), r.Goals
	slices.Reverse(days)
	if r.Unlinked.Total.Requests > 0 {
		goals = append(slices.Clip(goals), usage.Group{Name: "(unlinked)", Sum: r.Unlinked})
	}
	groups("day", "Day", days)
	groups("model", "Model", r.Models)
	groups("thread", "Thread", r.Threads)
	groups("goal", "Goal", goals)
	table("turn", "Costliest Turns", len(r.Turns), func(i int) []string { return usageRow(r.Turns[i].TurnID, r.Turns[i].Sum, r.Turns[i].Title) })
	p.line("")
	p.columns(rows)
}

// logs says what was read, and what of it is in doubt.
func (p *page) logs(label string, r *ledger.Report) {
	read := model.Plural(r.Files, "log")
	if r.Others > 0 {
		read += ", and passed over " + model.Plural(r.Others, "other file")
	}
	if r.Files == 0 {
		read += ". The hosts keep theirs in:\n" + strings.Join(usage.Folders(), "\n")
	}
	p.row(label, read)
	if u := r.Unitemized; u.Requests > 0 {
		p.row("Note", fmt.Sprintf("%s, from at least %s, show only in Claude Code's own totals.", model.Plural(u.Total(), "token"), model.Plural(u.Requests, "request")))
	}
	p.damage(&r.Summary)
}

func (p *page) damage(r *usage.Summary) {
	shown := r.Damage[:min(len(r.Damage), 10)]
	for _, d := range shown {
		p.row("Damaged", fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Reason))
	}
	if more := r.Damaged - len(shown); more > 0 {
		p.row("Damaged", fmt.Sprintf("and %d more; see --format json.", more))
	}
}

func controlShare(c usage.Control) string {
	text := model.Percent(c.Share())
	if c.Share() != nil {
		text += " of input went to requests that called yomp"
	}
	return fmt.Sprintf("%s (%s recognised, %s unresolved)", text, model.Plural(c.Recognised, "call"), model.Digits(c.Unresolved))
}

func (p *page) comparison(nameA, nameB string, c *usage.Comparison) {
	if c.Difference.Total == nil {
		p.line("The difference is unknown, since only a pack of logs has counts of requests.")
		return
	}
	rows := [][]string{{"", strings.TrimSpace("A " + nameA), strings.TrimSpace("B " + nameB), "A less B", ""}}
	a, b := counts(*c.A.Total), counts(*c.B.Total)
	for i, difference := range counts(*c.Difference.Total) {
		change := ""
		if b[i] != 0 {
			change = fmt.Sprintf("%+.1f%%", 100*float64(difference)/float64(b[i]))
		}
		rows = append(rows, []string{usageHeading("")[i+1], model.Digits(a[i]), model.Digits(b[i]), signed(difference), change})
	}
	points := "unknown"
	if share := c.Difference.ControlShare; share != nil {
		points = fmt.Sprintf("%+.1f points", 100**share)
	}
	p.columns(append(rows,
		[]string{"Control share", model.Percent(c.A.ControlShare), model.Percent(c.B.ControlShare), points, ""},
		[]string{"Recognised calls", model.Digits(c.A.Control.Recognised), model.Digits(c.B.Control.Recognised), ""},
		[]string{"Unresolved calls", model.Digits(c.A.Control.Unresolved), model.Digits(c.B.Control.Unresolved), ""},
	))
	if c.A.Damaged+c.B.Damaged > 0 {
		p.line("These figures lack damaged records: %d of A's and %d of B's.", c.A.Damaged, c.B.Damaged)
	}
}

func usageHeading(name string) []string {
	return []string{name, "Requests", "Input", "Cache read", "Cache write", "Output", "Control", ""}
}

func counts(t usage.Total) []int64 {
	return []int64{t.Requests, t.Input, t.CacheRead, t.CacheWrite, t.Output}
}

func usageRow(name string, sum usage.Sum, note string) []string {
	row := []string{model.Clip(cmp.Or(name, "unknown"), 40)}
	for _, n := range counts(sum.Total) {
		row = append(row, model.Digits(n))
	}
	return append(row, model.Percent(sum.Control.Share()), model.Clip(note, 50))
}

// columns aligns rows: a name, figures and a note. A row of one cell is a plain line.
func (p *page) columns(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range len(row) - 1 {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		for i := 1; i < len(row)-1; i++ {
			row[i] = fmt.Sprintf("%*s", widths[i], row[i])
		}
		if len(row) > 0 {
			row[0] = fmt.Sprintf("%-*s", widths[0], row[0])
		}
		p.line("%s", strings.TrimRight(strings.Join(row, "  "), " "))
	}
}

func signed(n int64) string {
	if n < 0 {
		return model.Digits(n)
	}
	return "+" + model.Digits(n)
}
