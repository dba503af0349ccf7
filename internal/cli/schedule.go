package cli

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/calendar"
	"yomp/internal/lark"
	"yomp/internal/model"
	"yomp/internal/report"
	"yomp/internal/schedule"
)

// scheduled shows a result of the operations on schedules, reports and Lark, and reports whether it is one.
func (p *page) scheduled(result any) bool {
	switch value := result.(type) {
	case *schedule.One:
		p.schedule(value.Schedule)
		p.row("Note", value.Notice)
	case *schedule.List:
		for i, s := range value.Schedules {
			p.WriteString(strings.Repeat("\n", min(i, 1)))
			p.schedule(s)
		}
		if len(value.Schedules) == 0 {
			p.line("Nothing is scheduled.")
		}
	case *schedule.Times:
		for _, at := range value.Times {
			p.line("%s", calendar.Local(at, value.Zone).Format("2006-01-02T15:04:05Z07:00  Mon MST"))
		}
	case *schedule.Removed:
		p.line("Schedule %s is removed.", value.Name)
		p.row("Retired", joined(value.Retired...))
	case *schedule.Fired:
		p.fired(value)
	case *report.One:
		p.report(value)
	case *report.List:
		for _, period := range value.Periods {
			p.period(period)
		}
		if len(value.Periods) == 0 {
			p.line("No schedule has made a report yet.")
		}
	case *lark.Status:
		p.lark(value)
	default:
		return false
	}
	return true
}

func local(at model.Time, zone string) string {
	return calendar.Local(at, zone).Format("Mon 2 Jan 2006 15:04 MST")
}

func (p *page) schedule(s *schedule.Schedule) {
	when := "cron " + s.Cron
	if days, clock := calendar.Plain(s.Cron); clock != "" {
		when = "every " + cmp.Or(joined(days...), "day") + " at " + clock
	}
	p.row("Schedule", s.Name+": "+when+" ("+s.Zone+")")
	switch a := s.Action; {
	case a.Repeat != "":
		p.row("Repeats", "Todo "+a.Repeat)
	case a.Todo != "":
		p.row("Adds", model.Clip(a.Todo, 100))
		p.row("If new", a.IfChanged)
	case a.Narrative:
		p.row("Reports", "to "+s.To+", with a narrative by "+cmp.Or(a.Assignee, "any Agent"))
	default:
		p.row("Reports", "to "+s.To)
	}
	if s.Paused {
		p.row("Next due", "paused")
	} else {
		p.row("Next due", local(s.DueAt, s.Zone))
	}
	p.row("Last", s.TodoID)
	p.row("Trouble", s.Trouble)
	for _, period := range s.Periods {
		p.period(period)
	}
}

func (p *page) period(period *report.Period) {
	delivery := strings.ReplaceAll(string(period.Delivery), "_", " ")
	if period.Parts > 1 {
		delivery += fmt.Sprintf(" (%d of %d parts)", period.Arrived, period.Parts)
	}
	p.row("Report", fmt.Sprintf("%s of %s, until %s\nGeneration: %s. Delivery to %s: %s.\n%s", period.ID, period.Schedule, local(period.Until, period.Zone),
		period.Generation, period.To, delivery, strings.TrimSpace(period.Reason+"\n"+period.Next)))
}

func (p *page) fired(f *schedule.Fired) {
	switch {
	case f.Period != nil:
		p.period(f.Period)
	case f.Todo != nil:
		p.todoLine(f.Todo)
	default:
		p.line("Nothing was added. %s", f.Skipped)
	}
}

func (p *page) report(one *report.One) {
	if p.WriteString(one.Markdown); one.Markdown != "" {
		return
	}
	if one.Period != nil {
		p.period(one.Period)
	}
	if one.Report != nil {
		p.WriteString(strings.Repeat("\n", min(p.Len(), 1)) + one.Report.Text())
	}
}

func (p *page) lark(s *lark.Status) {
	if s.AppID != "" {
		p.row("App", s.AppID+" at "+s.URL)
	}
	for _, c := range s.Chats {
		p.row("Chat", c.ID+", for "+cmp.Or(c.GoalID, "every Goal"))
		p.row("Owner", c.Owner+", in conversation "+c.ConversationID)
		for _, sender := range c.Senders {
			p.row("Sender", sender.ID+", heard by "+joined(sender.Agents...)+" in "+sender.GoalID)
		}
		for _, u := range c.Unsent {
			if p.row("Unsent", u.Title+" ("+string(u.Status)+")\n"+u.Reason); u.EffectID != "" {
				p.row("", fmt.Sprintf("If it is there, use `yomp effect done %s`; if not, `yomp effect abandon %[1]s`.", u.EffectID))
			}
		}
	}
	if p.Len() == 0 {
		p.line("There is no %s.", map[bool]string{true: "Lark app on this machine", false: "bound chat"}[s.Chats == nil])
	}
}
