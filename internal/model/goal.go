package model

import (
	"fmt"
	"slices"
	"strings"
)

// GoalStatus is where a Goal stands.
type GoalStatus string

// The statuses of a Goal.
const (
	GoalActive  GoalStatus = "active"
	GoalStopped GoalStatus = "stopped"
	GoalDone    GoalStatus = "done"
)

// Goal is an objective with an optional check, limits and a branch.
type Goal struct {
	ID           string               `json:"goal_id" db:"goal_id"`
	Objective    string               `json:"objective" db:"objective"`
	Status       GoalStatus           `json:"status" db:"status"`
	Reason       string               `json:"reason,omitempty" db:"reason"` // why it was stopped
	Branch       string               `json:"branch" db:"branch"`
	Base         string               `json:"base_commit,omitempty" db:"base_commit"`     // where the branch started
	Landed       string               `json:"landed_commit,omitempty" db:"landed_commit"` // the latest
	Check        string               `json:"check" db:"check_command"`
	CheckBy      Source               `json:"check_by,omitempty" db:"check_by"` // set with no Check when the owner wants none
	CheckTimeout Duration             `json:"check_timeout" db:"check_timeout"`
	Metric       *Metric              `json:"metric,omitempty" db:"metric"`
	Protect      []string             `json:"protect,omitempty" db:"protect"`
	Unpinned     []string             `json:"unpinned,omitempty" db:"unpinned"`
	Reviews      bool                 `json:"reviews" db:"reviews"`
	ReviewEvery  int64                `json:"review_every" db:"review_every"`
	Limits       Limits               `json:"limits" db:"limits"`
	Direction    Direction            `json:"direction,omitzero" db:"direction"`
	Config       Config               `json:"-" db:"config"` // it may hold a secret URL
	Hosts        map[string]HostState `json:"hosts,omitempty" db:"hosts"`
	CreatedAt    Time                 `json:"created_at" db:"created_at"`
	UpdatedAt    Time                 `json:"updated_at" db:"updated_at"`
	Served       bool                 `json:"served,omitempty" db:"served"`   // the owner has handed it to serve
	Trouble      string               `json:"trouble,omitempty" db:"trouble"` // why its last run could not go on

	// Running totals, so that no command counts rows.
	Todos    Counts     `json:"-" db:"todos"`
	Spent    Spend      `json:"-" db:"spent"`
	Streak   Streak     `json:"-" db:"streak"`
	Seq      int64      `json:"-" db:"seq"`      // the number of the last event
	Rev      int64      `json:"-" db:"rev"`      // moves with settings and status only
	PlanSeq  int64      `json:"-" db:"plan_seq"` // the last event that moved the plan
	Monitors int64      `json:"-" db:"monitors"` // the waiting Todos that are monitors
	Requests KindCounts `json:"-" db:"requests"`
	Reports  KindCounts `json:"-" db:"reports"`
	Limited  string     `json:"-" db:"limited"` // the limit that the owner was last told of
}

// Command spells a yomp command for this Goal, as suggestions quote it.
func (g *Goal) Command(format string, args ...any) string {
	return fmt.Sprintf("`yomp %s --goal-id %s`", fmt.Sprintf(format, args...), g.ID)
}

// Spend is all that the Goal has spent, as users read it.
func (g *Goal) Spend() Spend { return g.Spent.Shown(g.Todos.Running > 0) }

// Pursues reports whether words are the Goal's objective, however they are spaced.
func (g *Goal) Pursues(words string) bool {
	return slices.Equal(strings.Fields(g.Objective), strings.Fields(words))
}

// Unfinished is how many Todos keep the Goal from being done.
func (g *Goal) Unfinished() int64 {
	return g.Todos.Open + g.Todos.Waiting + g.Todos.Running - g.Monitors - g.Requests.Unfinished - g.Reports.Unfinished
}

// Reporting says whether a report Todo is unfinished, which is work for a runner even if the Goal is done.
func (g *Goal) Reporting() bool { return g.Reports.Unfinished > 0 && g.Status != GoalStopped }

// Achieved is how many Todos of the Goal's own plan are done.
func (g *Goal) Achieved() int64 { return g.Todos.Done - g.Requests.Done - g.Reports.Done }

// Planned reports whether the Goal has ever had a Todo of its own.
func (g *Goal) Planned() bool {
	return g.Todos.Open+g.Todos.Waiting+g.Todos.Running+g.Todos.Done+g.Todos.Superseded > g.Requests.All+g.Reports.All
}

// Streak is how a Goal's latest Turns have gone, for the brakes and for replans.
type Streak struct {
	Idle      int     `json:"idle,omitempty"`      // Turns in a row that made no progress
	Crashes   int     `json:"crashes,omitempty"`   // and whose host ended abnormally
	Replanned bool    `json:"replanned,omitempty"` // there has been a replan since the last progress
	Since     int64   `json:"since,omitempty"`     // the event at which the last stall was acted on
	Planned   int64   `json:"planned,omitempty"`   // the event that ended the first Turn since the last progress to change only the plan
	Worked    int64   `json:"worked,omitempty"`    // work Turns since the last replan
	Unmet     *string `json:"unmet,omitempty"`     // the tree on which the Goal's failing check last had a replan
}

// KindCounts are how many of a Goal's Todos are of one kind.
type KindCounts struct {
	All        int64 `json:"all,omitempty"`
	Unfinished int64 `json:"unfinished,omitempty"`
	Done       int64 `json:"done,omitempty"`
}

// Open counts a new Todo.
func (c *KindCounts) Open() { c.All, c.Unfinished = c.All+1, c.Unfinished+1 }

// Close counts one's end.
func (c *KindCounts) Close(as TodoStatus) {
	if c.Unfinished--; as == Done {
		c.Done++
	}
}

// Counts are a Goal's Todos by status.
type Counts struct {
	Open       int64 `json:"open"`
	Waiting    int64 `json:"waiting"`
	Running    int64 `json:"running"`
	Done       int64 `json:"done"`
	Superseded int64 `json:"superseded"`
}

// Of is the count for a status.
func (c *Counts) Of(status TodoStatus) *int64 {
	switch status {
	case Open:
		return &c.Open
	case Waiting:
		return &c.Waiting
	case Running:
		return &c.Running
	case Done:
		return &c.Done
	default:
		return &c.Superseded
	}
}

// NextFor spells the command with which an Agent, or the owner, takes a Turn.
func (g *Goal) NextFor(name string) string {
	if name == Owner {
		return g.Command("next")
	}
	return g.Command("next --agent-id %s", name)
}

// WorkRef is the git ref that keeps a Todo's work, landed or not.
func WorkRef(goalID, todoID string) string { return "refs/yomp/" + goalID + "/" + todoID }
