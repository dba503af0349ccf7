package view

import (
	"cmp"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// State is where a Goal stands, in a word.
type State string

// The states.
const (
	NeedsYou  State = "needs_you"
	Running   State = "running"
	Queued    State = "queued" // work is ready, and nothing has taken it
	Watching  State = "watching"
	Scheduled State = "scheduled"
	Idle      State = "idle"
	Stopped   State = "stopped"
	Done      State = "done"
)

// Overview is the result of `overview`, with the latest active Goal first.
type Overview struct {
	Goals []Summary  `json:"goals"`
	Since model.Time `json:"since"`
}

// Summary is one Goal.
type Summary struct {
	kernel.Status
	State    State         `json:"state"`
	Attended bool          `json:"runner"`             // a runner on this machine has it
	Live     []*model.Turn `json:"live,omitempty"`     // being worked on now
	Orphaned []*model.Turn `json:"orphaned,omitempty"` // still leased, though their runner has died
	Lately   Lately        `json:"lately"`
}

// Lately is what a Goal has done since a time.
type Lately struct {
	Done  int64       `json:"done"`
	More  bool        `json:"more,omitempty"` // there was too much to count
	Spent model.Spend `json:"spent"`
}

type overviewInput struct {
	Since model.Time `json:"since" help:"count what was done and spent after this time (default: a day ago)"`
}

func overview(call *op.Call, in overviewInput) (o Overview, err error) {
	runners := workspace.FindAt(call.Dir, call.StateDir)
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		o = Overview{Goals: []Summary{}, Since: cmp.Or(in.Since, tx.Now.Add(-model.Day))}
		for _, goal := range kernel.Goals(tx) {
			// However many Goals are long done, they cost a row each.
			if goal.Status == model.GoalDone && goal.Monitors+goal.Requests.Unfinished+goal.Reports.Unfinished == 0 && goal.UpdatedAt <= o.Since {
				status := kernel.Status{Goal: goal, Todos: goal.Todos, Gates: []*model.Gate{}, Spent: goal.Spend(), Action: rule.Stop}
				o.Goals = append(o.Goals, Summary{Status: status, State: Done, Lately: Lately{Spent: model.Spend{}.Shown(false)}})
				continue
			}
			b, err := kernel.Attend(tx, model.Actor{GoalID: goal.ID})
			if err != nil {
				return err
			}
			s := Summary{Status: b.Status(), Attended: runners.Attended(goal.ID), Lately: Lately{Spent: b.SpentSince(o.Since)}}
			s.Lately.Done, s.Lately.More = b.DoneSince(o.Since)
			for _, turn := range b.Live() {
				if runners.Owns(turn.Slot) && (turn.Kind == model.KindRequest && !runners.Attended(turn.TodoID) || turn.Kind != model.KindRequest && !s.Attended) {
					s.Orphaned = append(s.Orphaned, turn)
				} else {
					s.Live = append(s.Live, turn)
				}
			}
			s.State = s.state(b.NextPoll())
			o.Goals = append(o.Goals, s)
		}
		return nil
	})
	slices.SortStableFunc(o.Goals, func(a, b Summary) int { return cmp.Compare(b.Goal.UpdatedAt, a.Goal.UpdatedAt) })
	return o, err
}

func (s Summary) state(nextPoll model.Time) State {
	switch goal := s.Goal; {
	case goal.Status == model.GoalStopped:
		return Stopped
	case len(s.Live) > 0:
		return Running
	case goal.Status == model.GoalDone && goal.Monitors > 0 && s.Attended:
		return Watching
	case goal.Status == model.GoalDone:
		return Done
	case s.Action == rule.Ask, s.Action == rule.Stop, goal.Trouble != "" && !s.Attended:
		return NeedsYou
	case s.Action != rule.Wait, len(s.Orphaned) > 0:
		return Queued
	case nextPoll != 0:
		return Watching
	case s.WakeAt != 0:
		return Scheduled
	case s.Todos.Open > 0 && goal.Unfinished() > 0:
		return Queued
	}
	return Idle
}
