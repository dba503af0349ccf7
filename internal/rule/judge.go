package rule

import (
	"cmp"
	"strings"

	"yomp/internal/model"
)

// Evidence is all that is known of one piece of work.
type Evidence struct {
	Attached bool // the agent works in its own tree, so there is no review and no landing
	Reviews  bool // the owner left reviews on

	Report     model.Report
	Crash      string   // how the host ended, if abnormally
	Waits      bool     // the Todo has a Gate or children open
	Unlandable string   // why some of the work cannot land
	Conflicts  []string // files that do not merge with the Goal's branch

	Empty    bool     // the diff changes nothing
	Pinned   []string // pinned things that it changes without approval
	Concerns []string // other reasons to doubt a passing check

	Check     *model.CheckResult // the Todo's check on the work
	WasRed    bool               // that check is the owner's, and it failed before
	GoalCheck *model.CheckResult // the Goal's check on the work
	Regresses bool               // the Goal's check passed before, and fails now

	Attempt *Attempt // set in a measured Goal

	Accepted model.Proof // a review or the owner accepted this very work
	Rejected bool        // a review rejected this very work
}

// Ruling is what becomes of the work.
type Ruling struct {
	Outcome model.Outcome // Complete lands it, Submitted sends it to review, and the others keep it
	Proof   model.Proof
	Ask     model.GateKind // a Gate to open
	Reason  string
	Failure *model.CheckResult

	Discard    bool `json:",omitempty"` // the attempt ends here, and the next starts from the best
	Unmeasured bool `json:"-"`          // no ruling yet: all now depends on the attempt's number
}

// Kept reports whether the work stays with its Todo for another Turn.
func (r Ruling) Kept() bool {
	return r.Outcome != model.Complete && r.Outcome != model.Submitted && r.Ask == ""
}

// Judge rules on work. An agent's words can hold work back, and never prove it.
func Judge(e Evidence) Ruling {
	proven := e.WasRed && e.Check.Passed() && !e.Empty && len(e.Concerns) == 0
	switch {
	case len(e.Conflicts) > 0:
		return e.keep(model.Refused, "The work conflicts with the Goal's branch in "+model.List(e.Conflicts, 20)+".")
	case e.Unlandable != "":
		return e.keep(model.Refused, e.Unlandable)
	case e.Waits:
		return e.keep(cmp.Or(holdsBack(e.Report), model.Stuck), "The Todo waits on a Gate or on other Todos.")
	case holdsBack(e.Report) != "":
		return e.keep(e.Report.Outcome, "The agent reported "+string(e.Report.Outcome)+".")
	case len(e.Pinned) > 0:
		return Ruling{Outcome: model.Stuck, Ask: model.AskPinned, Reason: "The work changes what is pinned: " + model.List(e.Pinned, 8) + "."}
	}
	if e.Attempt != nil {
		if ruling, ruled := e.attempt(); ruled {
			return ruling
		}
	}
	switch {
	case e.Check.Failed():
		return e.keep(model.Refused, strings.TrimSpace(e.Crash+" The check "+e.Check.Ending()+"."))
	case e.Regresses:
		return Ruling{Outcome: model.Refused, Failure: e.GoalCheck, Reason: "The Goal's check passed before this work, and now " + e.GoalCheck.Ending() + "."}
	case proven:
		return accept(model.Checked, "The owner's check failed before and passes now.")
	case e.Attached:
		return accept(model.Claimed, e.doubt())
	case e.Accepted == model.Reviewed:
		return accept(model.Reviewed, "A review accepted the work.")
	case e.Accepted != "":
		return accept(model.Claimed, "The owner accepted the work.")
	case e.Crash != "":
		return e.keep(model.Refused, e.Crash)
	case e.Empty && e.Report.Note != "":
		return Ruling{Outcome: model.Stuck, Ask: model.AskNoChange, Reason: "The agent says that no change is needed."}
	case e.Empty:
		return e.keep(model.Refused, "Nothing was changed, and an empty diff is not delivery.")
	case !e.Reviews:
		return accept(model.Claimed, e.doubt())
	case e.Rejected:
		return e.keep(model.Refused, "The work is unchanged since a review rejected it.")
	default:
		return Ruling{Outcome: model.Submitted, Reason: e.doubt()}
	}
}

func holdsBack(report model.Report) model.Outcome {
	if report.Outcome == model.Complete {
		return ""
	}
	return report.Outcome
}

func accept(proof model.Proof, reason string) Ruling {
	return Ruling{Outcome: model.Complete, Proof: proof, Reason: reason}
}

func (e Evidence) keep(outcome model.Outcome, reason string) Ruling {
	ruling := Ruling{Outcome: outcome, Reason: reason}
	if e.Check.Failed() {
		ruling.Failure = e.Check
	}
	return ruling
}

// doubt says why the checks do not prove the work.
func (e Evidence) doubt() string {
	switch {
	case len(e.Concerns) > 0:
		return "The change " + model.List(e.Concerns, 8) + "."
	case e.Attempt != nil && e.Attempt.Measurement.Status == model.StandsBaseline:
		return "It changes how the Goal is measured, so no comparison shows a gain."
	case e.Attempt != nil:
		return Comparison(e.Attempt.Measurement) + " But no check of the owner's shows that it still works."
	case e.Check == nil:
		return "The Todo has no check to prove it."
	case e.WasRed:
		return "The check passes, but no file that git sees has changed."
	default:
		return "The check passes, but only an owner's check that failed before is proof."
	}
}
