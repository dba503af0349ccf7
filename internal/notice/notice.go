// Package notice tells the owner of a Gate, a stop, a limit or a finish, once for
// each target. A Goal's events are the source, so a notice commits with its cause.
package notice

import (
	"fmt"
	"strings"

	"yomp/internal/model"
	"yomp/internal/store"
)

// longestText keeps a message under ntfy's 4,096 bytes in any script.
const longestText = 800

// Notice is what a target receives.
type Notice struct {
	ID          string     `json:"id"`
	Kind        string     `json:"kind"`
	GoalID      string     `json:"goal_id"`
	GateID      string     `json:"gate_id,omitempty"`
	At          model.Time `json:"at"`
	Title       string     `json:"title"`
	Text        string     `json:"text"`
	Command     string     `json:"command"`
	Alternative string     `json:"alternative,omitempty"` // a Gate's other answer
}

// compose makes the notice of an event, or nil if its Gate is no longer open.
func compose(tx *store.Tx, goalID string, seq int64) *Notice {
	n := &Notice{ID: fmt.Sprintf("%s-%d", goalID, seq), GoalID: goalID, Command: "yomp status --goal-id " + goalID}
	var subject string
	tx.Each(`SELECT kind, at, subject, detail FROM events WHERE goal_id = $1 AND seq = $2`,
		[]any{goalID, seq}, []any{&n.Kind, &n.At, &subject, &n.Text}, func() {})
	switch n.Kind {
	case "gate.opened":
		questions := store.Values[string](tx, `SELECT question FROM gates WHERE gate_id = $1 AND status = 'open'`, subject)
		if len(questions) == 0 {
			return nil
		}
		n.GateID, n.Title, n.Text = subject, "needs an answer", questions[0]
		n.Command, n.Alternative = "yomp gate approve "+subject, "yomp gate reject "+subject
	case "goal.stopped":
		n.Title, n.Command = "has stopped", "yomp goal resume --goal-id "+goalID
	case "goal.limited":
		n.Title = "has reached a limit"
	case "run.halted":
		n.Title = "needs you before it can go on"
	case "schedule.troubled":
		n.Title, n.Command = "has a schedule that needs you", "yomp schedule list --goal-id "+goalID
	case "goal.done":
		n.Title, n.Text = "is done", store.Value[string](tx, `SELECT objective FROM goals WHERE goal_id = $1`, goalID)
	default:
		return nil
	}
	n.Title, n.Text = "yomp: "+goalID+" "+n.Title, model.Shorten(n.Text, longestText)
	return n
}

// body is what stands under the title, where a person reads the notice.
func (n *Notice) body() string {
	return strings.TrimSpace(n.Text + "\n\n" + n.Command + "\n" + n.Alternative)
}

// Announces reports whether events of a kind make a notice.
func Announces(kind string) bool { return strings.Contains(noticed, "'"+kind+"'") }
