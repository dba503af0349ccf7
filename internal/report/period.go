package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/calendar"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Generation is how far a Period's body has got.
type Generation string

// The states of generation.
const (
	Waiting   Generation = "waiting"
	Generated Generation = "generated"
	Failure   Generation = "failed"
)

// The deliveries that are not a Letter's own.
const (
	NotStarted courier.Status = "not_started"
	Retired    courier.Status = "retired"
)

// late is how long a Period may take before the owner is told.
const late = model.Hour

// Period is one report of a schedule. Its window, sources and destination are frozen when it opens.
type Period struct {
	ID         string     `json:"period_id" db:"period_id"` // also its Letter's
	GoalID     string     `json:"goal_id" db:"goal_id"`
	Schedule   string     `json:"schedule" db:"schedule"`
	Since      model.Time `json:"since" db:"since"`
	Until      model.Time `json:"until" db:"until"`
	Zone       string     `json:"timezone" db:"zone"`
	OpenedAt   model.Time `json:"opened_at" db:"opened_at"`
	ClosedAt   model.Time `json:"closed_at" db:"closed_at"`
	Generation Generation `json:"generation" db:"generation"`
	TodoID     string     `json:"todo_id,omitempty" db:"todo_id"` // that asks for its narrative

	Paused      bool                `json:"-" db:"paused"`
	Told        bool                `json:"-" db:"told"`    // the owner has had a notice of its trouble
	Sources     string              `json:"-" db:"sources"` // the digest of its Report
	Destination courier.Destination `json:"-" db:"destination"`
	Failure     string              `json:"-" db:"failure"`

	// describe works these out.
	To         string         `json:"to"`
	Delivery   courier.Status `json:"delivery"`
	Parts      int            `json:"parts,omitempty"`
	Arrived    int            `json:"parts_arrived,omitempty"`
	RetryAt    model.Time     `json:"retry_at,omitempty"`
	Reason     string         `json:"reason,omitempty"`
	Next       string         `json:"next,omitempty"`
	NeedsOwner bool           `json:"needs_owner,omitempty"`
}

var periods = store.Table[Period]{Name: "periods"}

// Open freezes a Period whose schedule, window and destination are set. With a narrative, it asks an Agent, or anyone.
func Open(tx *store.Tx, b *kernel.Board, p *Period, narrative bool, assignee string) {
	p.ID, p.GoalID, p.OpenedAt, p.Generation = model.NewID(), b.Goal.ID, tx.Now, Waiting
	r := build(tx, b, p.Since, p.Until, p.Zone)
	r.PeriodID = p.ID
	day := calendar.Local(p.Until, p.Zone).Format("2006-01-02")
	p.Destination = p.Destination.Dated(strings.Join([]string{p.GoalID, p.Schedule, day}, "-"))
	// Nothing is spent on words for a period in which nothing happened.
	if narrative && r.Accepted.Total+r.Failures > 0 {
		p.TodoID = b.AskNarrative(fmt.Sprintf("Report: %s of %s", p.Schedule, day), r.facts(), assignee).ID
	}
	p.freeze(tx, r)
	periods.Insert(tx, p)
	b.Tell("report.opened", p.ID, p.Schedule)
	p.describe(tx, b)
}

func (p *Period) freeze(tx *store.Tx, r *Report) {
	sources, err := json.Marshal(r)
	tx.Fail(err)
	p.Sources = blob.Put(tx, sources)
}

func (p *Period) thaw(tx *store.Tx) (r *Report, err error) {
	_, sources, err := blob.Get(tx, p.Sources)
	if err == nil && json.Unmarshal(sources, &r) != nil {
		err = model.Errorf(model.StoreFailed, "The sources of report %s are missing from the store.", p.ID).Then("Check the store's disk.")
	}
	return r, err
}

// Unfinished lists a Goal's Periods that have yet to go out or be retired, oldest first.
func Unfinished(tx *store.Tx, goalID string) []*Period {
	return periods.All(tx, `WHERE goal_id = $1 AND closed_at = 0 ORDER BY opened_at, until`, goalID)
}

// Latest describes a Goal's unfinished Periods and the last few others, latest first. A schedule's name keeps to that one.
func Latest(tx *store.Tx, b *kernel.Board, schedule string, limit int) []*Period {
	const of = `WHERE goal_id = $1 AND (lower(schedule) = lower($2) OR $2 = '') AND `
	list := periods.All(tx, of+`closed_at = 0 ORDER BY opened_at DESC`, b.Goal.ID, schedule)
	list = append(list, periods.All(tx, of+`closed_at > 0 ORDER BY closed_at DESC LIMIT $3`, b.Goal.ID, schedule, limit)...)
	for _, p := range list {
		p.describe(tx, b)
	}
	return list
}

// halted says why nothing may be done about the Period, if so.
func (p *Period) halted(goal *model.Goal) (reason, next string) {
	return Halted(goal, p.Schedule, p.Paused)
}

// Halted says why a schedule may neither fire nor send, if so.
func Halted(goal *model.Goal, schedule string, paused bool) (reason, next string) {
	switch {
	case goal.Status == model.GoalStopped:
		return "The Goal is stopped.", "Resume it with " + goal.Command("goal resume") + "."
	case paused:
		return "The schedule is paused.", "Resume it with " + goal.Command("schedule resume %s", schedule) + "."
	}
	return "", ""
}

func (p *Period) describe(tx *store.Tx, b *kernel.Board) {
	command := func(verb string) string { return fmt.Sprintf("`yomp report %s %s`", verb, p.ID) }
	p.To, p.Delivery, p.Reason, p.Next, p.NeedsOwner = p.Destination.Shown(), NotStarted, p.Failure, "", false
	if p.Generation == Generated {
		l := courier.Read(tx, p.ID)
		if p.Delivery, p.Parts, p.Arrived, p.Reason = l.Status, len(l.Ends), l.Arrived, l.Reason; l.Reason != "" {
			p.RetryAt = l.DueAt
		}
	}
	switch reason, next := p.halted(b.Goal); {
	case p.Delivery == courier.Delivered, p.Delivery == courier.Sent:
		return
	case p.ClosedAt != 0:
		p.Delivery = Retired
		return
	case reason != "":
		p.Reason, p.Next, p.RetryAt = strings.TrimSpace(reason+" "+p.Reason), next, 0
		return
	case p.Generation == Failure:
		p.Next = fmt.Sprintf("Send it with no narrative by %s, or give it up by %s.", command("send"), command("retire"))
	case p.Generation == Waiting:
		p.Reason, p.Next = p.awaits(b), fmt.Sprintf("To send it as it stands, use %s.", command("send"))
	case p.Delivery == courier.Held:
		p.Next = fmt.Sprintf("Look for it. If it is there, use %s; if not, %s.", command("confirm"), command("send"))
	case p.Reason != "":
		p.Next = fmt.Sprintf("It is tried again by itself, or at once by %s.", command("send"))
	}
	p.NeedsOwner = p.Generation == Failure || p.Delivery == courier.Held || p.Reason != "" && tx.Now >= p.OpenedAt.Add(late)
}

// awaits says what keeps the body from being generated.
func (p *Period) awaits(b *kernel.Board) string {
	decision, hindrance := b.Decide(), ""
	if !decision.ShouldRun() && b.Goal.Status == model.GoalActive || decision.Code == model.LimitReached {
		hindrance = "\n" + decision.Reason
	}
	if b.Replanning() {
		return "A replan comes first." + hindrance
	}
	if p.TodoID == "" {
		return ""
	}
	switch todo := b.Todo(p.TodoID); {
	case todo.Finished():
		return ""
	case todo.Status == model.Running:
		return "Agent " + b.Holder(todo.ID).AgentID + " is writing its narrative."
	case todo.Assignee != "" && decision.Code != model.LimitReached:
		return "Its narrative waits for Agent " + todo.Assignee + "."
	}
	return "Its narrative waits for an Agent." + cmp.Or(hindrance, "\nA runner takes it, or any agent's next.")
}
