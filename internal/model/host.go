package model

// Ending is how a launch ended. The zero value is a normal end.
type Ending string

// The abnormal endings.
const (
	NeverStarted Ending = "not_started"
	Crashed      Ending = "crashed" // also a timeout
	Limited      Ending = "limited" // stopped midway at one of the Goal's limits
	ContextFull  Ending = "context_full"
	Halted       Ending = "halted"   // by the person or a stop
	Orphaned     Ending = "orphaned" // its runner died
	UsageLimit   Ending = "usage_limit"
	Overloaded   Ending = "overloaded"
	NoLogin      Ending = "no_login"
)

// Return is all that a launch leaves.
type Return struct {
	Ending    Ending
	Reason    string // for an abnormal ending
	ResetAt   Time   // the host must rest until then
	Usage     Usage
	Thread    string
	LastWords string

	Commit, Tree string
	From         string // the tree that the Turn began with
	Changed      bool   // Tree is another
	Unlandable   string // why some of the work is missing from Commit
}

// Void reports whether the launch neither spent nor changed anything.
func (r Return) Void() bool {
	return !r.Changed && Known(r.Usage.Tokens).Total() == 0 && Known(r.Usage.USD) == 0
}

// HostState is what a Goal remembers of a host, across restarts.
type HostState struct {
	Billing  string `json:"billing,omitempty"`
	Until    Time   `json:"resting_until,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Setbacks int    `json:"setbacks,omitempty"` // launches in a row that the service turned away
}
