package brief

import (
	"strings"

	"yomp/internal/capture"
	"yomp/internal/explore"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/store"
)

// context is what a capture holds: a brief, and uncut, all that it was written from.
type context struct {
	TurnID    string               `json:"turn_id"`
	Brief     []Section            `json:"brief"`
	Goal      goal                 `json:"goal"`
	Todo      *model.Todo          `json:"todo"`
	Related   []*model.Todo        `json:"related,omitempty"` // such as its parent, or what a replan is about
	Answers   []*model.Gate        `json:"answers,omitempty"`
	Decision  *model.PlanDecision  `json:"last_replan,omitempty"`
	Turns     []*model.Turn        `json:"turns,omitempty"`
	Failures  []*model.CheckResult `json:"failures,omitempty"`
	Plan      []*model.Todo        `json:"plan,omitempty"`
	Requests  []*model.Request     `json:"requests,omitempty"` // that it sent
	Explore   *explore.Advice      `json:"explore,omitempty"`
	Metric    *model.Metric        `json:"metric,omitempty"`
	Attempts  []measure.Point      `json:"attempts,omitempty"`
	PrivateTo string               `json:"private_to,omitempty"` // the only Agent that may read it
	Worktree  Worktree             `json:"worktree,omitzero"`
}

type goal struct {
	ID        string          `json:"goal_id"`
	Objective string          `json:"objective"`
	Check     string          `json:"check"`
	Protect   []string        `json:"protect,omitempty"`
	Direction model.Direction `json:"direction,omitzero"`
}

// Section is a heading and what stands under it. A capture holds only its text.
type Section struct {
	Text     string
	Evidence bool // it supports the work, where the others say what is required
}

func (s Section) heading() string {
	first, _, _ := strings.Cut(s.Text, "\n")
	return strings.TrimPrefix(first, "## ")
}

// MarshalText implements encoding.TextMarshaler.
func (s Section) MarshalText() ([]byte, error) { return []byte(s.Text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Section) UnmarshalText(text []byte) error {
	s.Text = string(text)
	return nil
}

// Recall reads an earlier brief from its capture.
func Recall(tx *store.Tx, ref capture.Ref) (Brief, error) {
	var kept struct{ Brief []Section }
	ref, err := capture.Get(tx, string(ref), &kept)
	return Brief{Ref: ref, Sections: kept.Brief}, err
}
