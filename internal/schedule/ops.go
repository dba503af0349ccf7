package schedule

import (
	"cmp"

	"yomp/internal/calendar"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/report"
	"yomp/internal/store"
)

// Ops are the operations on Schedules.
func Ops() []op.Op {
	return []op.Op{
		op.Task(op.Spec{
			Name: "schedule add", OwnerOnly: true, Summary: "Make a report, add a Todo or repeat one, at set times",
			Help: "serve and run fire it. Times that were missed collapse into one, and no Todo is added while the last is unfinished.",
			Example: "yomp schedule add weekly --weekly \"mon 09:00\" --timezone Europe/Warsaw\nyomp schedule add daily --daily 18:00 --to file:reports/ --narrative\n" +
				"yomp schedule add deps --cron \"0 6 1 * *\" --repeat k3x9\nyomp schedule add triage --preset triage",
		}, add),
		op.Read(op.Spec{Name: "schedule list", Summary: "List the schedules, each with its next time and latest report", Example: "yomp schedule list"}, list),
		op.Read(op.Spec{
			Name: "schedule next", Summary: "Show when a schedule, or any calendar, comes next",
			Example: "yomp schedule next weekly\nyomp schedule next --cron \"30 2 * * *\" --timezone Europe/Berlin --from 2030-03-30T00:00:00Z --count 3",
		}, next),
		op.Task(op.Spec{
			Name: "schedule update", OwnerOnly: true, Summary: "Change a schedule's calendar, destination or narrative",
			Help: "A report that is under way keeps its destination.", Example: "yomp schedule update weekly --to lark",
		}, update),
		op.Write(op.Spec{Name: "schedule pause", OwnerOnly: true, Summary: "Keep a schedule and its reports, and send nothing", Example: "yomp schedule pause weekly"}, pause(true)),
		op.Write(op.Spec{
			Name: "schedule resume", OwnerOnly: true, Summary: "Let a paused schedule go on",
			Help: "If a time has passed meanwhile, it fires once for all of them.", Example: "yomp schedule resume weekly",
		}, pause(false)),
		op.Task(op.Spec{
			Name: "schedule fire", OwnerOnly: true, Summary: "Fire a schedule once more, now",
			Help: "The report covers the period so far. The next one still comes on time, and covers all of it.", Example: "yomp schedule fire weekly",
		}, fireNow),
		op.Write(op.Spec{
			Name: "schedule remove", OwnerOnly: true, Summary: "Delete a schedule",
			Help: "Its reports can still be read, and those that have not gone out are retired. Its Todos stay.", Example: "yomp schedule remove weekly",
		}, remove),
	}
}

// One is the result of an operation on a Schedule.
type One struct {
	Schedule *Schedule `json:"schedule"`
	Notice   string    `json:"notice,omitempty"`
}

// List is the result of `schedule list`.
type List struct {
	Schedules []*Schedule `json:"schedules"`
}

func list(tx *store.Tx, by model.Actor, _ struct{}) (List, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return List{}, err
	}
	found := all(tx, b.Goal.ID)
	for _, s := range found {
		s.describe(tx, b)
	}
	return List{found}, nil
}

type nameRef struct {
	Name string `json:"name" arg:"NAME" required:"true" help:"the schedule's name"`
}

func (in nameRef) open(tx *store.Tx, by model.Actor) (*Schedule, *kernel.Board, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return nil, nil, err
	}
	s := schedules.First(tx, `WHERE schedule_key = $1`, key(b.Goal.ID, in.Name))
	if s == nil {
		return nil, nil, model.Errorf(model.NotFound, "There is no schedule %q.", model.Clip(in.Name, 60)).Then("See %s.", b.Goal.Command("schedule list"))
	}
	return s, b, nil
}

func pause(paused bool) op.Handler[nameRef, One] {
	return func(tx *store.Tx, by model.Actor, in nameRef) (One, error) {
		s, b, err := in.open(tx, by)
		if err != nil {
			return One{}, err
		}
		if s.Paused != paused {
			s.Paused = paused
			report.Pause(tx, b, s.Name, paused)
			s.save(tx, b, map[bool]string{true: "paused", false: "resumed"}[paused])
		}
		return One{Schedule: s.describe(tx, b)}, nil
	}
}

// Removed is the result of `schedule remove`.
type Removed struct {
	Name    string   `json:"removed"`
	Retired []string `json:"retired"`
}

func remove(tx *store.Tx, by model.Actor, in nameRef) (Removed, error) {
	s, b, err := in.open(tx, by)
	if err != nil {
		return Removed{}, err
	}
	removed := Removed{s.Name, []string{}}
	for _, p := range report.Unfinished(tx, s.GoalID) {
		if p.Schedule == s.Name {
			p.Retire(tx, b)
			removed.Retired = append(removed.Retired, p.ID)
		}
	}
	s.save(tx, b, "removed")
	tx.Exec(`DELETE FROM schedules WHERE schedule_key = $1`, s.Key)
	return removed, nil
}

func fireNow(call *op.Call, in nameRef) (fired Fired, err error) {
	var s *Schedule
	err = call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		s, _, err = in.open(tx, call.By)
		return err
	})
	reading := kernel.Reading{Passed: true, Digest: "unread", Output: "(not run)"}
	if err == nil && (!call.DryRun || s.Action.IfChanged == "") {
		reading, err = s.look(call.Context, call.Env)
	}
	if err != nil {
		return fired, err
	}
	fired, err = op.Commit(call, func(tx *store.Tx) (Fired, error) {
		s, b, err := in.open(tx, call.By)
		if err != nil {
			return Fired{}, err
		}
		c, err := calendar.Parse(s.Cron, s.Zone)
		if err = cmp.Or(err, s.unready(tx, b.Goal)); err != nil {
			return Fired{}, err
		}
		fired, err := s.fire(tx, b, min(s.Since, c.Last(tx.Now)), tx.Now+1, reading)
		schedules.Update(tx, s)
		return fired, err
	})
	if err == nil && fired.Period != nil {
		fired.Period, err = report.Pursue(call, fired.Period)
	}
	return fired, err
}

func (s *Schedule) unready(tx *store.Tx, goal *model.Goal) error {
	if reason, next := report.Halted(goal, s.Name, s.Paused); reason != "" {
		return model.Errorf(model.Blocked, "%s", reason).Then("%s", next)
	}
	if p := s.waiting(tx); p != nil {
		return model.Errorf(model.Conflict, "Report %s is still to be generated.", p.ID).Then("See %s.", goal.Command("report list"))
	}
	return nil
}

// Times is the result of `schedule next`.
type Times struct {
	Times []model.Time `json:"times"`
	Zone  string       `json:"timezone"`
}

type nextInput struct {
	Name string `json:"name" arg:"NAME" help:"a schedule's name; leave it out to try a calendar"`
	When
	From  model.Time `json:"from" help:"only times after this one, in RFC 3339 (default: now)"`
	Count *int64     `json:"count" help:"how many (default 5, at most 1,000)"`
}

func next(tx *store.Tx, by model.Actor, in nextInput) (t Times, err error) {
	s, count := new(Schedule), op.Size(in.Count, 5)
	if count > 1000 {
		return t, model.Errorf(model.Invalid, "That is more than 1,000 times.").Then("Ask for fewer, and go on with --from.")
	}
	if in.Name != "" {
		if s, _, err = (nameRef{in.Name}).open(tx, by); err != nil {
			return t, err
		}
	}
	c, err := s.set(in.When, cmp.Or(in.From, tx.Now))
	if err != nil {
		return t, err
	}
	t = Times{[]model.Time{}, s.Zone}
	for at := s.DueAt; len(t.Times) < count; at = c.Next(at) {
		t.Times = append(t.Times, at)
	}
	return t, nil
}
