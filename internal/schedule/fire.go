package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"yomp/internal/calendar"
	"yomp/internal/chore"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/poll"
	"yomp/internal/report"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// Goals lists those that Tend may have something to do for.
func Goals(tx *store.Tx) []string {
	return store.Values[string](tx, `SELECT DISTINCT goal_id FROM schedules WHERE paused = 0`)
}

// Tend fires a Goal's due Schedules and sees their reports on. Any number of processes may call it at
// once. Again is zero if time alone will bring nothing.
func Tend(ctx context.Context, env op.Env, goalID string) (round chore.Round, err error) {
	fired := map[string]bool{} // so that a slow command cannot keep the call going
	for first := true; ; first = false {
		var due, later []*Schedule
		err = env.DB.Read(ctx, func(tx *store.Tx) error {
			due, later = survey(tx, goalID)
			return nil
		})
		if err != nil || len(due)+len(later) == 0 {
			return round, err
		}
		// One at a time, since a report that has gone out may free its Schedule for the next.
		i := slices.IndexFunc(due, func(s *Schedule) bool { return !fired[s.Key] })
		if i < 0 && !first {
			for _, s := range slices.Concat(due, later) {
				round.Again = model.Earliest(round.Again, s.DueAt)
			}
			return round, nil
		}
		if i >= 0 {
			line, err := due[i].fireIfDue(ctx, env)
			if fired[due[i].Key] = true; err != nil {
				return round, err
			} else if line != "" {
				round.Lines = append(round.Lines, line)
			}
		}
		sent, err := report.Tend(ctx, env, goalID)
		if round.Lines, round.Again = append(round.Lines, sent.Lines...), sent.Again; err != nil {
			return round, err
		}
	}
}

// survey leaves out the paused Schedules, and all of a stopped Goal's. While a report waits to be
// generated its Schedule opens no other, so that the periods which pass meanwhile collapse into one.
func survey(tx *store.Tx, goalID string) (due, later []*Schedule) {
	active := schedules.All(tx, `WHERE goal_id = $1 AND paused = 0 AND goal_id IN (SELECT goal_id FROM goals WHERE goal_id = $1 AND status <> 'stopped') ORDER BY due_at, name`, goalID)
	for _, s := range active {
		switch {
		case s.DueAt > tx.Now:
			later = append(later, s)
		case s.waiting(tx) == nil:
			due = append(due, s)
		default:
			s.DueAt = tx.Now.Add(model.Minute)
			later = append(later, s)
		}
	}
	// Those with a command to wait for come last.
	slices.SortStableFunc(due, func(a, b *Schedule) int { return min(len(a.Action.IfChanged), 1) - min(len(b.Action.IfChanged), 1) })
	return due, later
}

func (s *Schedule) waiting(tx *store.Tx) *report.Period {
	unfinished := report.Unfinished(tx, s.GoalID)
	if i := slices.IndexFunc(unfinished, func(p *report.Period) bool { return p.Schedule == s.Name && p.Generation == report.Waiting }); i >= 0 {
		return unfinished[i]
	}
	return nil
}

// look runs the owner's command, if there is one and anything could come of it.
func (s *Schedule) look(ctx context.Context, env op.Env) (kernel.Reading, error) {
	if s.Action.IfChanged == "" {
		return kernel.Reading{Passed: true}, nil
	}
	busy := false
	err := env.DB.Read(ctx, kernel.Attending(model.Actor{GoalID: s.GoalID}, func(b *kernel.Board) error {
		busy = s.TodoID != "" && b.Underway(s.TodoID)
		return nil
	}))
	if err != nil || busy {
		return kernel.Reading{Passed: true, Digest: s.Seen}, err
	}
	reading, err := poll.Read(ctx, verify.Check{Command: s.Action.IfChanged, Dir: env.Dir, Timeout: kernel.ProbeTimeout})
	if err != nil && ctx.Err() == nil {
		return kernel.Reading{Output: err.Error()}, nil
	}
	return reading, err
}

// fireIfDue moves the due time in the transaction that fires, which is what makes it once.
func (s *Schedule) fireIfDue(ctx context.Context, env op.Env) (line string, err error) {
	reading, err := s.look(ctx, env)
	if err != nil {
		return "", err
	}
	err = env.DB.Write(ctx, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, model.Actor{GoalID: s.GoalID})
		if err != nil {
			return err
		}
		due, _ := survey(tx, s.GoalID)
		i := slices.IndexFunc(due, func(d *Schedule) bool { return d.Key == s.Key && d.Action.IfChanged == s.Action.IfChanged })
		if i < 0 {
			return nil
		}
		s := due[i]
		c, err := calendar.Parse(s.Cron, s.Zone)
		if err != nil {
			return err
		}
		at := max(c.Last(tx.Now), s.DueAt)
		fired, err := s.fire(tx, b, s.Since, at, reading)
		line, s.LastAt, s.Since, s.DueAt = fired.news, at, at, c.Next(at)
		schedules.Update(tx, s)
		return err
	})
	return line, err
}

// Fired is what a Schedule did.
type Fired struct {
	Period  *report.Period `json:"period,omitempty"`
	Todo    *model.Todo    `json:"todo,omitempty"`
	Skipped string         `json:"skipped,omitempty"` // why it did nothing

	news string
}

// fire acts for the time from since to until. The caller saves the Schedule.
func (s *Schedule) fire(tx *store.Tx, b *kernel.Board, since, until model.Time, reading kernel.Reading) (f Fired, err error) {
	action, troubled := s.Action, s.Trouble != ""
	switch s.Trouble = ""; {
	case action.Reports():
		f.Period = &report.Period{Schedule: s.Name, Since: since, Until: until, Zone: s.Zone, Destination: s.Destination}
		report.Open(tx, b, f.Period, action.Narrative, action.Assignee)
		return f, nil
	case !reading.Passed:
		s.Trouble = "Its command failed: " + cmp.Or(model.Clip(reading.Output, 300), "it timed out.")
		if f.Skipped = s.Trouble; !troubled {
			f.news = fmt.Sprintf("Schedule %s added nothing. %s", s.Name, s.Trouble)
			b.Tell("schedule.troubled", s.Name, f.news)
		}
		return f, nil
	case s.TodoID != "" && b.Underway(s.TodoID):
		return Fired{Skipped: "Its last Todo, " + s.TodoID + ", is not finished."}, nil
	case action.IfChanged != "" && (reading.Digest == s.Seen || reading.Output == ""):
		s.Seen = reading.Digest
		return Fired{Skipped: "Its command shows nothing new."}, nil
	case action.Repeat != "":
		f.Todo = b.Repeat(b.Todo(action.Repeat))
	default:
		if f.Todo, err = b.AddScheduled(action.draft(), reading.Output); err != nil {
			return f, err
		}
	}
	s.TodoID, s.Seen, f.news = f.Todo.ID, reading.Digest, fmt.Sprintf("Schedule %s added Todo %s.", s.Name, f.Todo.ID)
	b.Tell("schedule.fired", s.Name, f.Todo.ID)
	return f, nil
}
