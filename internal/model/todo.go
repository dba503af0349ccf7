package model

import "strings"

// TodoStatus is where a Todo stands.
type TodoStatus string

// The statuses of a Todo.
const (
	Open       TodoStatus = "open"
	Waiting    TodoStatus = "waiting"
	Running    TodoStatus = "running"
	Done       TodoStatus = "done"
	Superseded TodoStatus = "superseded"
)

// Kind is what a Todo asks of an agent.
type Kind string

// The kinds of Todo.
const (
	Work        Kind = "work"
	Replan      Kind = "replan"
	Review      Kind = "review"
	Monitor     Kind = "monitor"
	KindRequest Kind = "request"
	KindReport  Kind = "report"
)

// Aside reports whether Todos of the kind stand beside the plan, and so never keep a Goal from being done.
func (k Kind) Aside() bool { return k == Monitor || k == KindRequest || k == KindReport }

// Priority runs from P0, the most urgent, to P4.
type Priority string

// DefaultPriority is that of a Todo which names none.
const DefaultPriority Priority = "P2"

// UnmarshalJSON also takes p1, "1" and 1.
func (p *Priority) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	digit := strings.TrimPrefix(strings.ToUpper(text), "P")
	switch {
	case text == "" || text == "null":
	case len(digit) == 1 && '0' <= digit[0] && digit[0] <= '4':
		*p = Priority("P" + digit)
	default:
		return Errorf(Invalid, "%s is not a priority.", data).Then("Use P0, the most urgent, to P4.")
	}
	return nil
}

// Proof is how a Todo was accepted. It is null in JSON until then.
type Proof string

// The proofs, strongest first.
const (
	Checked  Proof = "checked"
	Measured Proof = "measured"
	Reviewed Proof = "reviewed"
	Claimed  Proof = "claimed"
)

// MarshalJSON implements json.Marshaler.
func (p Proof) MarshalJSON() ([]byte, error) { return orNull(string(p)) }

// Todo is one piece of work.
type Todo struct {
	ID          string     `json:"todo_id" db:"todo_id"`
	GoalID      string     `json:"-" db:"goal_id"`
	Title       string     `json:"title" db:"title"`
	Body        string     `json:"body,omitempty" db:"body"`
	Status      TodoStatus `json:"status" db:"status"`
	Priority    Priority   `json:"priority" db:"priority"`
	Kind        Kind       `json:"kind" db:"kind"`
	Check       string     `json:"check,omitempty" db:"check_command"`
	CheckBy     Source     `json:"check_by,omitempty" db:"check_by"`
	Assignee    string     `json:"assignee,omitempty" db:"assignee"`
	WriteScopes []string   `json:"write_scopes,omitempty" db:"write_scopes"`
	NotBefore   Time       `json:"not_before,omitempty" db:"not_before"`
	ParentID    string     `json:"parent_id,omitempty" db:"parent_id"`
	Replaces    string     `json:"replaces,omitempty" db:"replaces"` // the first Todo in its line of successors
	Successor   string     `json:"superseded_by,omitempty" db:"successor"`
	Proof       Proof      `json:"proof,omitempty" db:"proof"`
	Commit      string     `json:"commit,omitempty" db:"landed_commit"`
	FinishedAt  Time       `json:"finished_at,omitempty" db:"finished_at"`
	After       []string   `json:"after,omitempty"`
	WaitingOn   []Wait     `json:"waiting_on,omitempty"`

	Author    Source  `json:"-" db:"author"`     // a successor keeps its predecessor's
	GoalCheck bool    `json:"-" db:"goal_check"` // Check is whatever the Goal's is
	TurnID    string  `json:"-" db:"turn_id"`    // the Turn that holds it
	DueAt     Time    `json:"-" db:"due_at"`     // when time alone changes its status
	Rank      Rank    `json:"-" db:"rank"`
	Seq       int64   `json:"-" db:"seq"`
	Shelf     int64   `json:"-" db:"shelf"`   // where search finds it
	Rev       int64   `json:"-" db:"rev"`     // moves with every recorded change
	Version   int64   `json:"-" db:"version"` // moves when what it asks for changes
	Attempt   Attempt `json:"-" db:"attempt"`
}

// Finished reports whether nothing more will happen to the Todo.
func (t *Todo) Finished() bool { return t.Status == Done || t.Status == Superseded }

// Head is the Todo in brief, for results that carry the rest elsewhere. It takes nil.
func (t *Todo) Head() *Todo {
	if t == nil {
		return nil
	}
	return &Todo{ID: t.ID, Title: t.Title, Status: t.Status, Priority: t.Priority, Kind: t.Kind, Proof: t.Proof}
}

// Rank orders the queue: what yomp added comes before work, which goes by priority.
type Rank int64

// The ranks before P0. The first is never offered, and only a runner can take the next two.
const (
	RankAside     Rank = -4
	RankSubmitted Rank = -3
	RankReview    Rank = -2
	RankReplan    Rank = -1
)

// Wait is one thing that a Todo waits on.
type Wait struct {
	Kind WaitKind `json:"kind"`
	ID   string   `json:"id"` // of a Todo or a Gate; for not_before the time, and for until the command
}

func (w Wait) String() string {
	switch w.Kind {
	case WaitAfter:
		return "Todo " + w.ID
	case WaitGate:
		return "Gate " + w.ID
	case WaitProbe:
		return "the probe " + Clip(w.ID, 80)
	case WaitTime:
		return "its start time, " + w.ID
	}
	return string(w.Kind) + " " + w.ID
}

// WaitKind says why a Todo waits.
type WaitKind string

// The kinds of Wait.
const (
	WaitAfter  WaitKind = "todo"
	WaitChild  WaitKind = "child"
	WaitGate   WaitKind = "gate"
	WaitReview WaitKind = "review"
	WaitReplan WaitKind = "replan"
	WaitProbe  WaitKind = "until"
	WaitTime   WaitKind = "not_before"
)

// Attempt is what a Todo's Turns leave for the next one.
type Attempt struct {
	Before       *Baseline    `json:"before,omitempty"` // in an attached agent's files
	Base         *Baseline    `json:"base,omitempty"`   // on the Goal's branch
	Submission   *Submission  `json:"submission,omitempty"`
	Failure      *CheckResult `json:"failure,omitempty"`  // the last check, if it failed
	Failures     int          `json:"failures,omitempty"` // Turns in a row whose work was turned down
	Objection    string       `json:"objection,omitempty"`
	RejectedTree string       `json:"rejected_tree,omitempty"` // what the objection was to
	Thread       string       `json:"thread,omitempty"`
	Host         string       `json:"host,omitempty"`        // whose thread it is
	Split        bool         `json:"split,omitempty"`       // it has children
	Repair       bool         `json:"repair,omitempty"`      // it exists only to make the Goal's check pass
	Predecessor  string       `json:"predecessor,omitempty"` // the latest Todo that it succeeds and that had Turns
	Subject      string       `json:"subject,omitempty"`     // the Todo that a review, a replan or a monitor's change is about
	Cause        Cause        `json:"cause,omitempty"`       // of a replan
	Idle         int          `json:"idle,omitempty"`        // Turns in a row that made no progress
	Replanned    Cause        `json:"replanned,omitempty"`   // the stall that has had its replan
	Blocker      string       `json:"blocker,omitempty"`     // what the last Turn said that it was blocked by
	Steers       []Steer      `json:"steers,omitempty"`
	Asked        bool         `json:"asked,omitempty"`     // its Turns have sent requests
	Deferred     bool         `json:"deferred,omitempty"`  // a request that its recipient has put off, or a paused schedule's report
	Delegated    bool         `json:"delegated,omitempty"` // a request that only its binding's worker may take
	Optional     bool         `json:"optional,omitempty"`  // it may well need nothing done, so an agent may drop it
	HeldBack     int          `json:"held_back,omitempty"` // Turns that kept a measured Goal's attempt from being measured
	SameBlocker  bool         `json:"same_blocker,omitempty"`
	Refused      *int64       `json:"rejected_version,omitempty"` // the Version that the owner rejected
}

// Baseline is how things stood before the first Turn on a Todo.
type Baseline struct {
	Commit string `json:"commit,omitempty"`
	Tree   string `json:"tree,omitempty"`
	Check  string `json:"check,omitempty"` // the owner's check, if it was run
	Red    bool   `json:"red,omitempty"`
}

// Submission is work that a host has returned. It is judged, again if need be,
// without another launch.
type Submission struct {
	Commit     string `json:"commit"`
	Tree       string `json:"tree"`
	Report     Report `json:"report"`
	LastWords  string `json:"last_words,omitempty"`
	Ending     Ending `json:"ending,omitempty"`
	Crash      string `json:"crash,omitempty"`      // how the host ended, if abnormally
	Unlandable string `json:"unlandable,omitempty"` // why some of the work is missing from Commit
	Accepted   Proof  `json:"accepted,omitempty"`   // by a review or by the owner
}
