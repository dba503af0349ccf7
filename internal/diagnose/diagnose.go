// Package diagnose says how a run is going, from its content-free records. It only observes.
package diagnose

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/pulse"
)

// State is how a run is going.
type State string

// The states.
const (
	Healthy     State = "healthy"
	Unavailable State = "unavailable"
	Stalled     State = "stalled"
	Repeating   State = "repeating"
	Error       State = "error"
)

// gravity orders the states. That of several Turns is the gravest.
func (s State) gravity() int {
	return slices.Index([]State{Healthy, Unavailable, Stalled, Repeating, Error}, s)
}

// Binding says whose evidence it is.
type Binding struct {
	GoalID   string `json:"goal_id,omitempty"`
	AgentID  string `json:"agent_id,omitempty"`
	TurnID   string `json:"turn_id,omitempty"`
	Host     string `json:"host,omitempty"`
	ThreadID string `json:"thread_id,omitempty"`
}

// expectation is the part of a Binding that the caller insists on.
type expectation Binding

// UnmarshalJSON takes an object, or text that holds one. A field that it could not check is refused.
func (e *expectation) UnmarshalJSON(data []byte) error {
	if text := ""; json.Unmarshal(data, &text) == nil {
		data = []byte(text)
	}
	err := op.Decode(data, (*Binding)(e))
	if err == nil && *e == (expectation{}) {
		err = model.Errorf(model.Invalid, "It names nothing.")
	}
	if err != nil {
		return model.Errorf(model.Invalid, "%v", err).Then(`Give an object such as {"thread_id":"ID"}, with any of goal_id, agent_id, turn_id, host and thread_id.`)
	}
	return nil
}

type input struct {
	AsOf       model.Time      `json:"as_of" help:"judge as at this time, in RFC 3339 (default now)"`
	MaxAge     *model.Duration `json:"max_age" help:"evidence older than this is unavailable (default 15m)"`
	StallAfter *model.Duration `json:"stall_after" help:"silence this long is a stall (default 5m)"`
	Expected   *expectation    `json:"expected_binding" help:"JSON object of the goal_id, agent_id, turn_id, host or thread_id that the evidence must be of"`
}

// Diagnosis is the result of `diagnose`.
type Diagnosis struct {
	GoalID string     `json:"goal_id"`
	State  State      `json:"state"`
	Reason string     `json:"reason"`
	AsOf   model.Time `json:"as_of"`
	Turns  []Finding  `json:"turns"`
}

// Finding is how one Turn is going.
type Finding struct {
	State      State          `json:"state"`
	Reason     string         `json:"reason"`
	Binding    Binding        `json:"binding"`
	ObservedAt model.Time     `json:"observed_at"` // of the latest record
	Calls      *int           `json:"tool_calls"`
	Receipt    *pulse.Receipt `json:"receipt"`
}

// Op is `diagnose`.
func Op() op.Op {
	return op.Look(op.Spec{
		Name: "diagnose", Summary: "Say whether a run is healthy, stalled, repeating itself or in error",
		Help: "It judges the Goal's live Turns, or else its latest, from records that hold no prompt, output or argument; --turn-id or --agent-id picks one. " +
			"Evidence that is stale, incomplete or another thread's is unavailable, never healthy. It changes nothing.",
		Example: "yomp diagnose\nyomp diagnose --max-age 90s --expected-binding '{\"host\":\"codex\"}'",
	}, diagnose)
}

func diagnose(call *op.Call, in input) (d Diagnosis, err error) {
	expected, by := Binding(model.Known(in.Expected)), call.By
	if by.GoalID == "" && by.TurnID == "" {
		by.GoalID = expected.GoalID
	}
	agentID := expected.AgentID
	if !by.Unnamed { // a host's marker says who asks, and not about whom
		agentID = cmp.Or(by.AgentID, agentID)
	}
	var turns []*model.Turn
	err = call.DB.Read(call.Context, kernel.Attending(by, func(b *kernel.Board) error {
		if d.GoalID, d.AsOf = b.Goal.ID, cmp.Or(in.AsOf, b.Now()); by.TurnID != "" {
			turns = []*model.Turn{b.Turn}
		} else {
			turns = b.ActiveAt(d.AsOf, agentID, expected.TurnID)
		}
		return nil
	}))
	if err != nil {
		return d, err
	}
	t := terms{d.AsOf, *cmp.Or(in.MaxAge, new(15*model.Minute)), *cmp.Or(in.StallAfter, new(5*model.Minute)), expected}
	d.Turns, d.State, d.Reason = []Finding{}, Unavailable, "No such Turn had begun by then, so there is no evidence."
	for _, turn := range turns {
		d.Turns = append(d.Turns, t.examine(turn, pulse.Of(call.StoreDir, turn.ID)))
	}
	// Among several workers, a binding picks its own.
	if own := slices.DeleteFunc(slices.Clone(d.Turns), func(f Finding) bool { return mismatch(expected, f.Binding) != "" }); len(own) > 0 {
		d.Turns = own
	}
	if len(d.Turns) > 0 {
		gravest := slices.MaxFunc(d.Turns, func(a, b Finding) int { return a.State.gravity() - b.State.gravity() })
		d.State, d.Reason = gravest.State, gravest.Reason
	}
	return d, nil
}

func (t terms) examine(turn *model.Turn, log *pulse.Log) Finding {
	f := Finding{State: Unavailable, Binding: Binding{GoalID: turn.GoalID, AgentID: turn.AgentID, TurnID: turn.ID, Host: turn.Host}}
	records, receipt, err := log.Read()
	switch {
	case errors.Is(err, fs.ErrNotExist) && turn.Managed():
		f.Reason = "The Turn has no records here. Its host has not been launched, it ran on another machine, or newer Turns' records have replaced them."
	case errors.Is(err, fs.ErrNotExist):
		f.Reason = "The Turn has no records here. An agent that takes its own Turns has them from its first tool call, in a thread that was started with /yomp or $yomp."
	case err != nil:
		f.Reason = "The records cannot be read: " + err.Error() + "."
	default:
		e := gather(turn, records, t.asOf)
		f.Binding.Host, f.Binding.ThreadID = cmp.Or(turn.Host, e.latest.Host), e.thread
		if f.ObservedAt, f.Receipt = e.latest.At, &receipt; receipt.Intact && len(e.calls) > 0 {
			f.Calls = new(len(e.calls))
		}
		f.State, f.Reason = t.judge(e, f.Binding, receipt)
	}
	return f
}
