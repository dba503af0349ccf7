package kernel

import (
	"slices"

	"yomp/internal/model"
)

// ActiveAt lists the Turns that were live at a time, or else the last to have begun. An Agent or
// a Turn that is named narrows them. A lease that only judged a Submission is none of them.
func (b *Board) ActiveAt(at model.Time, agentID, turnID string) []*model.Turn {
	const lookBack = 256 // so that the cost does not grow with history
	begun := turns.All(b.tx, `WHERE goal_id = $1 AND free = 0 AND started_at <= $2 AND (agent_id = $3 OR $3 = '') AND (turn_id = $4 OR $4 = '')
		ORDER BY seq DESC LIMIT $5`, b.Goal.ID, at, agentID, turnID, lookBack)
	live := slices.DeleteFunc(slices.Clone(begun), func(t *model.Turn) bool { return model.Earliest(t.EndedAt, t.ExpiresAt) <= at })
	if len(live) == 0 {
		return begun[:min(len(begun), 1)]
	}
	return reversed(live)
}
