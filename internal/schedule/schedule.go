// Package schedule keeps the owner's recurring work: reports, new Todos and repeats of finished ones.
package schedule

import (
	"cmp"
	"strings"

	"yomp/internal/calendar"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/report"
	"yomp/internal/store"
)

// Schedule does one thing at each time of a calendar.
type Schedule struct {
	Key     string     `json:"-" db:"schedule_key"`
	GoalID  string     `json:"goal_id" db:"goal_id"`
	Name    string     `json:"name" db:"name"`
	Cron    string     `json:"cron" db:"cron"`
	Zone    string     `json:"timezone" db:"zone"`
	First   model.Time `json:"first,omitempty" db:"first_at"`
	Paused  bool       `json:"paused" db:"paused"`
	DueAt   model.Time `json:"due_at" db:"due_at"`
	LastAt  model.Time `json:"last_at" db:"last_at"` // the time that it last fired for
	Action  Action     `json:"action" db:"action"`
	TodoID  string     `json:"last_todo_id,omitempty" db:"todo_id"`
	Trouble string     `json:"trouble,omitempty" db:"trouble"` // why its command told it nothing

	Since       model.Time          `json:"-" db:"since"` // where its next report starts
	Rev         int64               `json:"-" db:"rev"`
	Seen        string              `json:"-" db:"seen"` // the digest of the output that its last Todo was about
	Destination courier.Destination `json:"-" db:"destination"`

	// describe works these out.
	To      string           `json:"to,omitempty"`
	Periods []*report.Period `json:"periods,omitempty"` // the unfinished ones, and the latest other
}

// Action is what a Schedule does. With neither a Todo nor a repeat, it makes a report.
type Action struct {
	Narrative  bool           `json:"narrative,omitempty" help:"have an Agent open the report with a narrative, which costs a Turn"`
	Todo       string         `json:"todo,omitempty" help:"add a Todo with this title, in place of a report"`
	Body       string         `json:"body,omitempty" help:"that Todo's details"`
	Priority   model.Priority `json:"priority,omitempty" help:"its priority (default P2)"`
	Check      string         `json:"check,omitempty" help:"its check"`
	WriteScope []string       `json:"write_scope,omitempty" help:"glob of the paths that it changes"`
	IfChanged  string         `json:"if_changed,omitempty" help:"add it only if this shell command's output has changed"`
	Assignee   string         `json:"assignee,omitempty" help:"the only Agent that may take the Todo, or write the narrative"`
	Repeat     string         `json:"repeat,omitempty" help:"repeat the done Todo with this id, in place of a report"`
}

// Reports says whether the Action is a report.
func (a Action) Reports() bool { return a.Todo == "" && a.Repeat == "" }

func (a Action) draft() kernel.Draft {
	return kernel.Draft{Title: a.Todo, Body: a.Body, Priority: a.Priority, Check: a.Check, WriteScope: a.WriteScope, Assignee: a.Assignee}
}

var schedules = store.Table[Schedule]{Name: "schedules"}

// key ignores case, since names become those of files.
func key(goalID, name string) string {
	return goalID + "/" + strings.ToLower(strings.TrimSpace(name))
}

func all(tx *store.Tx, goalID string) []*Schedule {
	return schedules.All(tx, `WHERE goal_id = $1 ORDER BY name`, goalID)
}

// save stores a change of the owner's.
func (s *Schedule) save(tx *store.Tx, b *kernel.Board, change string) {
	b.Revise("schedule."+change, s.Name, &s.Rev)
	schedules.Update(tx, s)
}

func (s *Schedule) describe(tx *store.Tx, b *kernel.Board) *Schedule {
	s.To, s.Periods = s.Destination.Shown(), report.Latest(tx, b, s.Name, 1)
	return s
}

// When is a calendar as the owner types it.
type When struct {
	Daily    string `json:"daily" help:"a time of day, such as 09:00"`
	Weekly   string `json:"weekly" help:"a weekday and a time, such as \"mon 09:00\""`
	Cron     string `json:"cron" help:"five cron fields, such as \"30 9 * * mon-fri\""`
	Timezone string `json:"timezone" help:"IANA zone (default: this machine's)"`
	First    string `json:"first" help:"the earliest date, such as 2030-01-31"`
}

// set lays what was typed over the Schedule's calendar, and finds its first time after another.
func (s *Schedule) set(w When, after model.Time) (c calendar.Calendar, err error) {
	switch given := min(len(w.Daily), 1) + min(len(w.Weekly), 1) + min(len(w.Cron), 1); {
	case given > 1, given == 0 && s.Cron == "":
		err = model.Errorf(model.Invalid, "A schedule needs one calendar.").Then(`Give one of --daily 09:00, --weekly "mon 09:00" and --cron.`)
	case w.Daily != "":
		s.Cron, err = calendar.Daily(w.Daily)
	case w.Weekly != "":
		s.Cron, err = calendar.Weekly(w.Weekly)
	default:
		s.Cron = cmp.Or(strings.Join(strings.Fields(w.Cron), " "), s.Cron)
	}
	if err == nil {
		c, err = calendar.Parse(s.Cron, cmp.Or(w.Timezone, s.Zone))
	}
	if err == nil && w.First != "" {
		s.First, err = calendar.Date(w.First, c.Zone)
	}
	if err == nil {
		s.Zone, s.DueAt = c.Zone.String(), c.Next(max(after, s.First-1, s.LastAt))
		if s.LastAt == 0 {
			s.Since = model.Earliest(s.Since, c.Last(s.DueAt-1))
		}
	}
	return c, err
}
