// Package rule holds yomp's two judgements as pure functions: what to do next,
// and whether work is done. It has no clock, randomness or I/O.
package rule

import (
	"fmt"
	"math"
	"slices"

	"yomp/internal/model"
)

// Action is what a Decision tells its caller to do.
type Action string

// The actions.
const (
	Work   Action = "work"
	Replan Action = "replan"
	Ask    Action = "ask"
	Wait   Action = "wait"
	Stop   Action = "stop"
)

// Facts are all that a Decision depends on, as one Agent sees them.
type Facts struct {
	Goal       *model.Goal
	Barrier    *model.Gate     // an open Gate on the whole Goal or on this Agent
	Held       *model.Todo     // what this Agent's live Turn can still work on
	Candidate  *model.Todo     // the best Todo that this Agent may take
	Meters     []model.Meter   // the limits; live Turns count as spent
	Relief     model.Time      // when the daily limits next leave room
	Replanning bool            // a replan is unfinished
	Gate       *model.Gate     // an open Gate that blocks Todos
	Due        model.Time      // when a lease ends, a start time comes or a probe is due
	Poll       model.Time      // when a probe is due
	Resting    model.HostState // a runner's host, if it must not be launched now
	Attached   bool            // the Agent is no runner's
	Crowded    bool            // live Turns will probably use what is left of a limit
}

// Decision is one action, its reason, and what will end a wait.
type Decision struct {
	Action Action      `json:"action"`
	Reason string      `json:"reason"`
	Todo   *model.Todo `json:"todo"`
	WakeAt model.Time  `json:"wake_at"`
	Code   model.Code  `json:"-"` // how to refuse a caller who insists
}

// ShouldRun reports whether there is a Todo to work on.
func (d Decision) ShouldRun() bool { return d.Todo != nil }

// Decide says what an Agent should do now.
func Decide(f Facts) Decision {
	goal := f.Goal
	reached, limited := Reached(f.Meters)
	ready := f.Candidate != nil && (f.Candidate.Kind != model.Work && f.Candidate.Kind != model.KindReport || !f.Replanning)
	switch {
	case goal.Status == model.GoalStopped:
		return halt(Stop, model.Blocked, 0, "The Goal is stopped: %s The owner can resume it with %s.", goal.Reason, goal.Command("goal resume"))
	case goal.Status == model.GoalDone && f.Held == nil && f.Candidate == nil: // a request can still be answered, and a report written
		return halt(Stop, model.Blocked, 0, "The Goal is done. Adding a Todo reopens it.")
	case f.Barrier != nil:
		return ask(f.Barrier, 0)
	case f.Held != nil:
		return take(f.Held, "Your Turn is still open.")
	case f.Candidate != nil && f.Candidate.Rank == model.RankSubmitted:
		return take(f.Candidate, "Finished work is ready to land.")
	case limited && !reached.Daily:
		return halt(Stop, model.LimitReached, 0, "%s", LimitReason(goal, reached))
	case limited:
		return halt(Wait, model.LimitReached, f.Relief, "%s", LimitReason(goal, reached))
	case ready && f.Resting.Until != 0:
		return halt(Wait, model.Blocked, f.Resting.Until, "The host rests until %s. %s", f.Resting.Until, f.Resting.Reason)
	case ready && f.Crowded:
		return halt(Wait, model.LimitReached, f.Due, "What is left of the limits is reserved for the Turns that are running. The wait ends when one settles.")
	case ready:
		return take(f.Candidate, "A Todo is ready.")
	case f.Gate != nil && (!f.Replanning || goal.Todos.Running == 0):
		return ask(f.Gate, f.Due)
	default:
		return halt(Wait, model.Blocked, f.Due, "%s", idleReason(f))
	}
}

// Reached is the first limit with nothing left.
func Reached(meters []model.Meter) (model.Meter, bool) {
	for _, meter := range meters {
		if meter.Reached() {
			return meter, true
		}
	}
	return model.Meter{}, false
}

// Overspent is a limit that must stop a running Turn. Turns are counted at admission alone.
func Overspent(meters []model.Meter) (model.Meter, bool) {
	return Reached(slices.DeleteFunc(slices.Clone(meters), func(m model.Meter) bool { return m.Unit == model.UnitTurns }))
}

// Crowded reserves an average Turn's tokens and dollars for each live one, and
// reports whether that leaves nothing for another.
func Crowded(goal *model.Goal, meters []model.Meter) bool {
	if goal.Spent.Turns == 0 || goal.Todos.Running == 0 {
		return false
	}
	share := float64(goal.Todos.Running) / float64(goal.Spent.Turns+goal.Todos.Running)
	reserved := map[model.Unit]float64{model.UnitTokens: float64(model.Known(goal.Spent.Tokens)) * share, model.UnitUSD: model.Known(goal.Spent.USD) * share}
	return slices.ContainsFunc(meters, func(m model.Meter) bool { return m.Used+reserved[m.Unit] >= m.Limit })
}

// LimitReason names a limit and the command that raises it.
func LimitReason(goal *model.Goal, m model.Meter) string {
	raised := m.Unit.Value(math.Max(math.Ceil(m.Used+m.Limit), 1))
	return fmt.Sprintf("The limit of %s is reached. The owner can raise it with %s.", m, goal.Command("goal configure --%s %s", m.Flag(), raised))
}

func idleReason(f Facts) string {
	switch todos := f.Goal.Todos; {
	case f.Poll != 0 && todos.Running == 0 && todos.Open == 0:
		return fmt.Sprintf("Work waits on a probe, which is next due at %s. A runner, next or poll runs it then.", f.Poll)
	case f.Goal.Unfinished() == 0 && f.Goal.Requests.Unfinished > 0:
		return "The Goal has only requests, which `yomp inbox status` lists. Adding a Todo ends the wait."
	case f.Goal.Unfinished() == 0:
		return "The Goal has no Todos to do. Adding one ends the wait."
	case f.Replanning:
		return "A replan comes before new work. The wait ends when it is settled."
	case todos.Open > 0 && f.Attached && f.Goal.Metric != nil:
		return "The Goal is measured, so its work is for a runner, which the owner starts with yomp run. The wait ends when the search does."
	case todos.Open > 0:
		return "Each ready Todo is for another Agent or for a runner, or overlaps a live Turn's write scopes. The wait ends when they are done or reassigned."
	case todos.Running > 0:
		return "Other Turns hold all the work that can start. The wait ends when one settles or its lease expires."
	default:
		return fmt.Sprintf("No Todo may start before %s.", f.Due)
	}
}

func take(todo *model.Todo, reason string) Decision {
	if todo.Kind == model.Replan {
		return Decision{Action: Replan, Reason: reason, Todo: todo}
	}
	return Decision{Action: Work, Reason: reason, Todo: todo}
}

func ask(gate *model.Gate, wakeAt model.Time) Decision {
	return halt(Ask, model.Blocked, wakeAt, "Gate %s waits for the owner, who answers with %s.", gate.ID, gate.Answers())
}

func halt(action Action, code model.Code, wakeAt model.Time, format string, args ...any) Decision {
	return Decision{Action: action, Code: code, WakeAt: wakeAt, Reason: fmt.Sprintf(format, args...)}
}
