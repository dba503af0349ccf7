package model

import "fmt"

// Outcome is how a Turn ended. It is null in JSON while the Turn is live.
type Outcome string

// An agent may report the first three outcomes; only yomp gives the others.
const (
	Complete    Outcome = "complete"
	Progress    Outcome = "progress"
	Stuck       Outcome = "blocked"
	Submitted   Outcome = "submitted" // its work awaits a review or a landing
	Refused     Outcome = "failed"
	Expired     Outcome = "expired"
	Interrupted Outcome = "interrupted" // by a stop, Ctrl-C or the end of its runner
	Replaced    Outcome = "replaced"    // its Todo was closed or superseded under it
	Cancelled   Outcome = "cancelled"   // no model was launched, so it cost nothing
)

// MarshalJSON implements json.Marshaler.
func (o Outcome) MarshalJSON() ([]byte, error) { return orNull(string(o)) }

// Verdict is a review's answer.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accept"
	Reject Verdict = "reject"
)

// Report is what an agent says of its Turn. It proves nothing.
type Report struct {
	Outcome Outcome `json:"outcome,omitempty" enum:"complete,progress,blocked" help:"complete (the default), progress if work remains, or blocked"`
	Note    string  `json:"note,omitempty" help:"what was done and what is left, for the next Turn"`
	Verdict Verdict `json:"verdict,omitempty" enum:"accept,reject" tool:"managed" help:"a review's answer; give the reasons in the note"`
	PlanDecision
}

// Summary is a replan's decision in a line.
func (r Report) Summary() string {
	if r.Decision == "" {
		return ""
	}
	return fmt.Sprintf("The agent decided to %s: %s", r.Decision, Clip(r.Reason, 200))
}

// Turn is one Agent's leased attempt at one Todo.
type Turn struct {
	ID        string       `json:"turn_id" db:"turn_id"`
	GoalID    string       `json:"-" db:"goal_id"`
	TodoID    string       `json:"todo_id" db:"todo_id"`
	Title     string       `json:"title,omitempty"`
	Kind      Kind         `json:"kind" db:"kind"`
	AgentID   string       `json:"agent_id" db:"agent_id"`
	Host      string       `json:"host,omitempty" db:"host"` // empty for an attached Turn
	Outcome   Outcome      `json:"outcome" db:"outcome"`
	Proof     Proof        `json:"proof" db:"proof"`
	Reason    string       `json:"reason,omitempty" db:"reason"` // yomp's account of the outcome
	Report    Report       `json:"report,omitzero" db:"report"`
	Check     *CheckResult `json:"check,omitempty" db:"check_result"`
	Commit    string       `json:"commit,omitempty" db:"work_commit"`
	Context   string       `json:"context,omitempty" db:"context"` // the capture of its latest brief
	Usage     Usage        `json:"usage" db:"usage"`
	StartedAt Time         `json:"started_at" db:"started_at"`
	ExpiresAt Time         `json:"expires_at" db:"expires_at"`
	EndedAt   Time         `json:"ended_at" db:"ended_at"`

	TTL      Duration `json:"-" db:"ttl"`
	Slot     string   `json:"-" db:"slot"`     // the runner's folder, whose lock shows that it lives
	Free     bool     `json:"-" db:"free"`     // a lease for judging a Submission, not an attempt
	Advanced bool     `json:"-" db:"advanced"` // work reached a new tree, or a replan changed the plan
	Setback  bool     `json:"-" db:"setback"`  // it failed, expired, was blocked or rejected the work that it reviewed
	From     string   `json:"-" db:"start_tree"`
	Halt     Halt     `json:"halt,omitempty" db:"halt"`
	Tree     string   `json:"-" db:"tree"`
	Seq      int64    `json:"-" db:"seq"`
	ReadSeq  int64    `json:"-" db:"read_seq"` // the last event that a replan's agent has read
}

// Halt is why the owner wants a Turn's host stopped.
type Halt string

// The reasons.
const (
	HaltSteer     Halt = "steer"
	HaltInterrupt Halt = "interrupt"
)

// Managed reports whether yomp launched the host.
func (t *Turn) Managed() bool { return t.Host != "" }

// Live reports whether the Turn may still write.
func (t *Turn) Live(now Time) bool { return t.Outcome == "" && now < t.ExpiresAt }

// CheckResult is one run of a check.
type CheckResult struct {
	Command  string   `json:"command"`
	Tree     string   `json:"tree,omitempty"` // the git tree that it ran on
	ExitCode int      `json:"exit_code"`
	TimedOut bool     `json:"timed_out,omitempty"`
	Output   string   `json:"output,omitempty"` // its useful end
	Took     Duration `json:"took"`
}

// Failed is false for a check that passed, and for none.
func (c *CheckResult) Failed() bool { return c != nil && (c.ExitCode != 0 || c.TimedOut) }

// Passed is false for a check that failed, and for none.
func (c *CheckResult) Passed() bool { return c != nil && !c.Failed() }

// Ending says how a failed check ended.
func (c *CheckResult) Ending() string {
	if c.TimedOut {
		return "timed out after " + c.Took.Round().String()
	}
	return fmt.Sprintf("exited with status %d", c.ExitCode)
}
