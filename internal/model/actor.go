package model

import (
	"crypto/rand"
	"strings"
)

// Actor is who calls an operation, and which Goal and Turn they mean.
type Actor struct {
	GoalID  string
	AgentID string // empty for the owner
	TurnID  string
	Unnamed bool // AgentID was made up from a host's marker, so a Turn's own Agent overrides it

	// These are set for a model that is replying in a conversation. One that analyses a pack has only a ReplyID, and can only read.
	ConversationID, ReplyID string
}

// Owner is the person's name, where an Agent's would stand.
const Owner = "owner"

// IsOwner reports whether the caller is the person.
func (a Actor) IsOwner() bool { return a.AgentID == "" && a.TurnID == "" }

// Name is the caller as events record it, and as a Turn's Agent.
func (a Actor) Name() string {
	if a.AgentID == "" {
		return Owner
	}
	return a.AgentID
}

// Source says who wrote a check or a Todo. Only the owner's check is proof.
type Source string

// The sources.
const (
	ByOwner Source = "owner"
	ByAgent Source = "agent"
	ByYomp  Source = "yomp"
)

// Source is the caller as an author.
func (a Actor) Source() Source {
	if a.IsOwner() {
		return ByOwner
	}
	return ByAgent
}

// NewID makes the short random id of a Todo, Gate or Turn.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Impostor refuses an Agent that takes a name to which rights are given.
func (a Actor) Impostor() error {
	if a.AgentID == Owner || a.AgentID == Steward && a.ReplyID == "" {
		return Errorf(Invalid, "No Agent may be named %s.", a.AgentID).Then("Choose another name.")
	}
	return nil
}
