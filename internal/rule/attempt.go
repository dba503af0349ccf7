package rule

import (
	"fmt"

	"yomp/internal/model"
)

// Attempt is the further evidence on work for a measured Goal.
type Attempt struct {
	OwnCheck bool // the Todo has a check apart from the Goal's
	Guarded  bool // the Goal's check is the owner's

	Measurement *model.Measurement // nil until it is taken
	Trouble     string             // why it has no number
	Failure     *model.CheckResult // and the run that showed it
}

// attempt rules on work for a measured Goal. It leaves a gain that is in doubt to the usual rules.
func (e Evidence) attempt() (ruling Ruling, ruled bool) {
	discard := func(reason string, failure *model.CheckResult) (Ruling, bool) {
		if e.Crash != "" { // the agent did not get to finish
			return e.keep(model.Refused, e.Crash), true
		}
		return Ruling{Outcome: model.Refused, Discard: true, Reason: reason, Failure: failure}, true
	}
	a, m := e.Attempt, e.Attempt.Measurement
	switch {
	case e.Empty:
		return discard("Nothing was changed.", nil)
	case e.Check.Failed() && a.OwnCheck:
		return Ruling{}, false
	case e.Check.Failed():
		return discard("The check "+e.Check.Ending()+".", e.Check)
	case e.GoalCheck.Failed():
		return discard("The Goal's check "+e.GoalCheck.Ending()+".", e.GoalCheck)
	case e.Rejected:
		return discard("A review rejected it.", nil)
	case m == nil:
		return Ruling{Outcome: model.Submitted, Unmeasured: true}, true
	case m.Value == nil:
		return discard(a.Trouble, a.Failure)
	case m.Status == model.StandsRejected:
		return discard(Comparison(m), nil)
	case m.Status == model.StandsLanded && a.Guarded && len(e.Concerns) == 0:
		return accept(model.Measured, Comparison(m)), true
	}
	return Ruling{}, false
}

// Comparison says how a Measurement that has a number fared.
func Comparison(m *model.Measurement) string {
	rival := m.Against
	if rival == nil {
		return fmt.Sprintf("It measures %s, as a new baseline.", m)
	}
	verdict := "no gain beyond the noise"
	switch {
	case m.Status == model.StandsLanded:
		verdict = "a gain"
	case rival.Gain == 0 && *m.Noise == 0:
		verdict = "no change"
	case -rival.Gain > *m.Noise:
		verdict = "worse"
	}
	return fmt.Sprintf("It measures %s against %s: %s.", m, m.Amount(rival.Value), verdict)
}
