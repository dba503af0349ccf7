package dashboard

import (
	"cmp"
	"net/url"
	"strings"

	"yomp/internal/app"
	"yomp/internal/calendar"
	"yomp/internal/chat"
	"yomp/internal/courier"
	"yomp/internal/model"
	"yomp/internal/report"
	"yomp/internal/schedule"
)

type schedulesPage struct {
	Schedules     []scheduleRow
	Periods       []*report.Period
	Conversations []*chat.Conversation
	Editing       *schedule.Schedule
}

type scheduleRow struct {
	*schedule.Schedule
	When string
}

func schedules(v *visit) error {
	if to := v.changeSchedule(); to != "" {
		return v.redirect(to)
	}
	list, errList := read[schedule.List](v, "schedule list")
	periods, errPeriods := read[report.List](v, "report list")
	talks, _, _ := app.Ask[chat.List](v.r.Context(), v.within.Env, v.site.By, "chat list", nil) // an agent's token gets none
	if err := cmp.Or(errList, errPeriods); err != nil {
		return err
	}
	page := schedulesPage{Periods: periods.Periods, Conversations: model.Known(talks).Conversations}
	for _, s := range list.Schedules {
		if page.Schedules = append(page.Schedules, scheduleRow{s, v.when(s.Cron)}); s.Name == v.Query("edit") {
			page.Editing = s
		}
	}
	if v.Form.Get("do") != "save" {
		v.draftSchedule(page.Editing)
	}
	if page.Editing == nil && len(page.Schedules) > 0 && v.Problem == nil {
		v.Form.Del("name") // the usual one may be taken
	}
	return v.draw("schedules", v.t("Schedules"), page)
}

// changeSchedule does what was posted, and gives the page to go on to.
func (v *visit) changeSchedule() string {
	name := v.given("name")
	switch do := v.Form.Get("do"); do {
	case "pause", "resume":
		act[schedule.One](v, "schedule "+do, name)
	case "remove":
		act[schedule.Removed](v, "schedule remove", name)
	case "fire":
		if fired, _ := act[schedule.Fired](v, "schedule fire", name); fired != nil && fired.Period != nil {
			return v.Goal.URL + "/reports/" + fired.Period.ID
		} else if fired != nil && fired.Todo != nil {
			return v.Goal.URL + "/todos/" + fired.Todo.ID
		} else if fired != nil {
			v.refuse(model.Errorf(model.Blocked, "Nothing was added.").Then("%s", fired.Skipped))
		}
	case "save":
		if v.Query("edit") == "" {
			act[schedule.One](v, "schedule add", v.scheduleInput())
		} else {
			act[schedule.One](v, "schedule update", v.scheduleInput())
		}
	default:
		return ""
	}
	if v.Problem != nil {
		return ""
	}
	return v.Path()
}

// scheduleInput leaves out the fields that the form's choices hide.
func (v *visit) scheduleInput() url.Values {
	form, input := v.Form, v.given("name", "timezone", "first")
	switch form.Get("every") {
	case "daily":
		input.Set("daily", form.Get("time"))
	case "weekly":
		input.Set("weekly", form.Get("day")+" "+form.Get("time"))
	case "cron":
		input.Set("cron", form.Get("cron"))
	}
	switch kind := form.Get("kind"); kind {
	case "report":
		input.Set("narrative", cmp.Or(form.Get("narrative"), "false"))
		if to := form.Get("to"); to == "other" {
			input.Set("to", cmp.Or(form.Get("address"), to))
		} else if to != "" {
			input.Set("to", to)
		}
	case "todo":
		input["todo"], input["check"] = []string{cmp.Or(form.Get("todo"), " ")}, form["check"]
	case "repeat":
		input.Set("repeat", cmp.Or(form.Get("repeat"), " "))
	case "":
	default:
		input.Set("preset", kind)
	}
	return input
}

// draftSchedule fills the form from a Schedule, or for a new one.
func (v *visit) draftSchedule(s *schedule.Schedule) {
	v.Form = url.Values{"name": {"weekly"}, "kind": {"report"}, "every": {"weekly"}, "day": {"mon"}, "time": {"09:00"}, "timezone": {calendar.MachineZone()}, "to": {courier.ToChat}}
	if s == nil {
		return
	}
	v.Form = url.Values{"name": {s.Name}, "every": {"cron"}, "cron": {s.Cron}, "time": {"09:00"}, "timezone": {s.Zone}}
	if days, clock := calendar.Plain(s.Cron); clock != "" && len(days) < 2 {
		v.Form["every"], v.Form["day"], v.Form["time"] = []string{[]string{"daily", "weekly"}[len(days)]}, days, []string{clock}
	}
	if s.Action.Narrative {
		v.Form.Set("narrative", "true")
	}
}

func (v *visit) when(cron string) string {
	days, clock := calendar.Plain(cron)
	switch {
	case clock == "":
		return cron
	case len(days) == 0:
		return v.t("Every day at %s", clock)
	}
	for i, day := range days {
		days[i] = v.label(day)
	}
	return v.t("Every %s at %s", strings.Join(days, ", "), clock)
}
