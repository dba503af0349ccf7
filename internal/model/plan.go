package model

// Cause is why the kernel asked for a replan.
type Cause string

// The causes of a replan.
const (
	CauseIdle      Cause = "no_progress"
	CauseFailing   Cause = "failing"
	CauseUnmet     Cause = "goal_check"
	CauseRejection Cause = "rejection"
	CauseObjective Cause = "objective"
	CauseQuiet     Cause = "monitor"
	CausePeriodic  Cause = "periodic"
)

// Stall reports whether only a real change can settle the replan.
func (c Cause) Stall() bool { return c == CauseIdle || c == CauseFailing }

// PlanDecision is how a replan ends, in the agent's own words. yomp never fills in a field.
type PlanDecision struct {
	Decision   string `json:"decision,omitempty" enum:"keep,grow,switch,verify,ask" help:"a replan's decision: keep, grow, switch, verify or ask"`
	Reason     string `json:"reason,omitempty" help:"why, for a decision"`
	Evidence   string `json:"evidence,omitempty" help:"what shows it, for a decision"`
	NextProbe  string `json:"next_probe,omitempty" help:"what to try or measure next, for a decision"`
	Approach   string `json:"approach,omitempty" help:"a new statement of the Goal's approach"`
	Acceptance string `json:"acceptance,omitempty" help:"a new statement of what acceptance means"`
}

// Direction is a Goal's approach and what acceptance means, as replans revise it.
type Direction struct {
	Version    int    `json:"version"`
	Approach   string `json:"approach,omitempty"`
	Acceptance string `json:"acceptance,omitempty"`
}

// Probe is a command that yomp polls, with no model: a Todo's --until, or a monitor.
type Probe struct {
	TodoID     string   `json:"todo_id" db:"todo_id"`
	GoalID     string   `json:"-" db:"goal_id"`
	Title      string   `json:"title,omitempty"`
	Command    string   `json:"command" db:"command"`
	By         Source   `json:"by" db:"author"`
	Monitor    bool     `json:"-" db:"monitor"`
	Every      Duration `json:"every,omitempty" db:"cadence"` // zero backs off
	DueAt      Time     `json:"next_poll_at" db:"due_at"`
	ExpiresAt  Time     `json:"expires_at,omitempty" db:"expires_at"`
	Polls      int64    `json:"polls" db:"polls"`
	Unchanged  int64    `json:"unchanged" db:"unchanged"`
	Questioned bool     `json:"-" db:"questioned"` // its quiet has had its replan
	Output     string   `json:"last_output,omitempty" db:"output"`
	Digest     string   `json:"-" db:"digest"`
	Raised     string   `json:"-" db:"raised"` // the Todo for its latest change
}
