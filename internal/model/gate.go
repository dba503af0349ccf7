package model

// GateStatus is where a Gate stands.
type GateStatus string

// The statuses of a Gate.
const (
	GateOpen  GateStatus = "open"
	Approved  GateStatus = "approved"
	Rejected  GateStatus = "rejected"
	Withdrawn GateStatus = "withdrawn" // the work that it was about is gone
)

// GateKind says what a Gate asks.
type GateKind string

// The kinds of Gate. yomp itself opens all but the first.
const (
	AskQuestion   GateKind = "question"
	AskPinned     GateKind = "pinned"     // may a change to pinned files land?
	AskNoChange   GateKind = "no_change"  // is the Todo done with no change?
	AskNoVerdict  GateKind = "no_verdict" // may unreviewed work land?
	AskStall      GateKind = "stall"      // should work that goes nowhere go on?
	AskCheck      GateKind = "check"      // can the Todo's check start now?
	AskHost       GateKind = "host"       // is the host fit to go on?
	AskUnconfined GateKind = "unconfined" // may agents' code run with nothing to confine it?
	AskCommand    GateKind = "command"    // may this command of an agent's?
)

// StopsGoal reports whether a rejection stops the Goal, where others lead to a replan.
func (k GateKind) StopsGoal() bool { return k == AskStall || k == AskHost || k == AskUnconfined }

// GateScope is what a Gate blocks.
type GateScope string

// The scopes of a Gate.
const (
	ScopeTodos GateScope = "todos"
	ScopeAgent GateScope = "agent"
	ScopeGoal  GateScope = "goal"
	ScopeNone  GateScope = "none"
)

// Gate is a question for the owner.
type Gate struct {
	ID         string     `json:"gate_id" db:"gate_id"`
	GoalID     string     `json:"-" db:"goal_id"`
	Question   string     `json:"question" db:"question"`
	Detail     string     `json:"detail,omitempty" db:"detail"` // such as a diff
	Status     GateStatus `json:"status" db:"status"`
	Kind       GateKind   `json:"kind" db:"kind"`
	Scope      GateScope  `json:"scope" db:"scope"`
	Blocks     []string   `json:"blocks,omitempty"`
	AgentID    string     `json:"blocks_agent,omitempty" db:"agent_id"`
	Note       string     `json:"note,omitempty" db:"note"`
	OpenedBy   string     `json:"opened_by" db:"opened_by"`
	OpenedAt   Time       `json:"opened_at" db:"opened_at"`
	AnsweredAt Time       `json:"answered_at,omitempty" db:"answered_at"`

	Covers []string `json:"-" db:"covers"` // the exact contents that an approval lets through
	Seq    int64    `json:"-" db:"seq"`
}

// Answers spells the two commands that end the Gate.
func (g *Gate) Answers() string {
	return "`yomp gate approve " + g.ID + "` or `yomp gate reject " + g.ID + "`"
}
