package report

import (
	"cmp"
	"strings"
	"time"

	"yomp/internal/calendar"
	"yomp/internal/courier"
	"yomp/internal/effect"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Ops are the operations on reports and their periods.
func Ops() []op.Op {
	return []op.Op{
		op.Read(op.Spec{
			Name: "report", Summary: "Give an account of the last week: what landed, failed, cost and needs you",
			Help: "It reads the store, and asks no model.", Example: "yomp report\nyomp report --since 1d\nyomp report --since 2030-01-01 --until 2030-02-01 --markdown > january.md",
		}, account),
		op.Read(op.Spec{Name: "report list", Summary: "List the scheduled reports, with their generation and delivery", Example: "yomp report list"}, list),
		op.Read(op.Spec{Name: "report show", Summary: "Read a scheduled report as it was frozen", Example: "yomp report show p4x7"}, show),
		op.Task(op.Spec{
			Name: "report send", OwnerOnly: true, Summary: "Send a report now, as it stands",
			Help:    "One that waits, or whose generation failed, goes with no narrative. Of one that is held, the part in doubt is sent again.",
			Example: "yomp report send p4x7",
		}, settling((*Period).send)),
		op.Task(op.Spec{
			Name: "report confirm", OwnerOnly: true, Summary: "Say that the held part of a report did arrive",
			Help: "Any further parts then go out. It ends as sent, since it was not read back.", Example: "yomp report confirm p4x7",
		}, settling((*Period).confirm)),
		op.Task(op.Spec{
			Name: "report retire", OwnerOnly: true, Summary: "Give up a report that has not gone out",
			Help: "It is never generated or sent again, and can still be read.", Example: "yomp report retire p4x7",
		}, settling(func(p *Period, tx *store.Tx, b *kernel.Board) error { p.Retire(tx, b); return nil })),
	}
}

// One is the result of `report`, and of an operation on a Period.
type One struct {
	Period   *Period `json:"period,omitempty"`
	Report   *Report `json:"report,omitempty"`
	Markdown string  `json:"markdown,omitempty"`
}

type form struct {
	Markdown bool `json:"markdown" help:"write it as a Markdown document"`
}

func (f form) of(p *Period, r *Report) One {
	if f.Markdown {
		return One{p, r, r.Markdown()}
	}
	return One{Period: p, Report: r}
}

type accountInput struct {
	Since    string `json:"since" help:"a duration ago, a date or an RFC 3339 time (default: 7d before its end)"`
	Until    string `json:"until" help:"likewise, and not included (default: now)"`
	Timezone string `json:"timezone" help:"IANA zone for dates (default: this machine's)"`
	form
}

func account(tx *store.Tx, by model.Actor, in accountInput) (One, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return One{}, err
	}
	zone, err := calendar.Zone(in.Timezone)
	if err != nil {
		return One{}, err
	}
	var unmet model.Unmet
	until, err := moment(in.Until, tx.Now, zone)
	unmet.Add(err)
	since, err := moment(in.Since, tx.Now, zone)
	unmet.Add(err)
	until = cmp.Or(until, tx.Now+1)
	if since = cmp.Or(since, until.Add(-7*model.Day)); since >= until && len(unmet) == 0 {
		unmet.Add(model.Errorf(model.Invalid, "The report would end before it starts.").Then("Give an earlier --since."))
	}
	if len(unmet) > 0 {
		return One{}, unmet.Err()
	}
	return in.of(nil, build(tx, b, since, until, zone.String())), nil
}

func moment(text string, now model.Time, zone *time.Location) (model.Time, error) {
	var ago model.Duration
	if ago.UnmarshalText([]byte(text)) == nil {
		return now.Add(-ago), nil
	}
	at, err := calendar.Date(text, zone)
	if err != nil {
		return 0, model.AsError(err).Then("Write it like 7d, 2030-01-31 or 2030-01-31T09:30:00Z.")
	}
	return at, nil
}

// List is the result of `report list`.
type List struct {
	Periods []*Period `json:"periods"`
}

type listInput struct {
	Schedule string `json:"schedule" help:"only this schedule's"`
	Limit    *int64 `json:"limit" help:"most finished ones to show (default 20)"`
}

func list(tx *store.Tx, by model.Actor, in listInput) (List, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return List{}, err
	}
	return List{Latest(tx, b, in.Schedule, op.Size(in.Limit, 20))}, nil
}

type periodRef struct {
	PeriodID string `json:"period_id" arg:"PERIOD_ID" required:"true" help:"the report's id, or the start of it"`
}

// open reads the Period under its Goal's lock.
func (in periodRef) open(tx *store.Tx, by model.Actor) (*Period, *kernel.Board, error) {
	prefix := strings.ToLower(strings.TrimSpace(in.PeriodID))
	found := periods.All(tx, `WHERE period_id >= $1 AND period_id < $2 AND (goal_id = $3 OR $3 = '') LIMIT 2`, prefix, prefix+"~", by.GoalID)
	if len(found) != 1 {
		return nil, nil, model.Errorf(model.NotFound, "There is no one report %q.", model.Clip(prefix, 40)).Then("Check the id against report list, and give more of it.")
	}
	by.GoalID = found[0].GoalID
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return nil, nil, err
	}
	p := periods.Must(tx, `WHERE period_id = $1`, found[0].ID)
	p.describe(tx, b)
	return p, b, nil
}

type showInput struct {
	periodRef
	form
}

func show(tx *store.Tx, by model.Actor, in showInput) (One, error) {
	p, _, err := in.open(tx, by)
	if err != nil {
		return One{}, err
	}
	r, err := p.thaw(tx)
	if err != nil {
		return One{}, err
	}
	return in.of(p, r), nil
}

// settling makes an operation of the owner's word on an unfinished Period.
func settling(change func(*Period, *store.Tx, *kernel.Board) error) func(*op.Call, periodRef) (One, error) {
	return func(call *op.Call, in periodRef) (One, error) {
		one, err := op.Commit(call, func(tx *store.Tx) (One, error) {
			p, b, err := in.open(tx, call.By)
			if err != nil {
				return One{}, err
			}
			if p.ClosedAt != 0 || p.Delivery == courier.Delivered || p.Delivery == courier.Sent {
				return One{}, model.Errorf(model.Conflict, "Report %s is already %s.", p.ID, p.Delivery).Then("Read it with `yomp report show %s`.", p.ID)
			}
			err = change(p, tx, b)
			p.describe(tx, b)
			return One{Period: p}, err
		})
		if err == nil {
			one.Period, err = Pursue(call, one.Period)
		}
		return one, err
	}
}

// Pursue takes a Period that a call has just changed as far as it can go, so that the caller needs no serve or run.
func Pursue(call *op.Call, p *Period) (*Period, error) {
	if call.DryRun || call.Replayed() {
		return p, nil
	}
	if _, err := Tend(call.Context, call.Env, p.GoalID); err != nil {
		return p, err
	}
	err := call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		p, _, err = periodRef{p.ID}.open(tx, model.Actor{})
		return err
	})
	return p, err
}

func (p *Period) send(tx *store.Tx, b *kernel.Board) error {
	if reason, next := p.halted(b.Goal); reason != "" {
		return model.Errorf(model.Blocked, "%s", reason).Then("%s", next)
	}
	switch {
	case p.Generation != Generated:
		if _, err := p.thaw(tx); err != nil {
			return err
		}
		if p.TodoID != "" {
			b.Withdraw(b.Todo(p.TodoID), "The owner sent the report without it.")
		}
		p.generate(tx, b, false)
		periods.Update(tx, p)
	case p.Delivery == courier.Held:
		return p.overrule(tx, effect.NotDone)
	default:
		courier.Hasten(tx, p.ID)
	}
	return nil
}

func (p *Period) confirm(tx *store.Tx, _ *kernel.Board) error {
	if p.Delivery != courier.Held {
		return model.Errorf(model.Conflict, "No part of report %s is in doubt.", p.ID).Then("See `yomp report show %s`.", p.ID)
	}
	return p.overrule(tx, effect.Done)
}

// overrule lets the owner hear of any further trouble.
func (p *Period) overrule(tx *store.Tx, outcome effect.Outcome) error {
	p.Told = false
	periods.Update(tx, p)
	return courier.Overrule(tx, courier.Read(tx, p.ID), outcome)
}
