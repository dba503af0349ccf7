package rule

import (
	"testing"

	"yomp/internal/model"
)

func TestJudge(t *testing.T) {
	green, red, slow := &model.CheckResult{}, &model.CheckResult{ExitCode: 1}, &model.CheckResult{TimedOut: true}
	some := []string{"a_test.go"}
	checked := Ruling{Outcome: model.Complete, Proof: model.Checked}
	claimed := Ruling{Outcome: model.Complete, Proof: model.Claimed}
	review, refused := Ruling{Outcome: model.Submitted}, Ruling{Outcome: model.Refused}
	for name, c := range map[string]struct {
		Evidence
		want Ruling
	}{
		"red, then green":             {Evidence{Check: green, WasRed: true, Reviews: true}, checked},
		"red, then green, in a crash": {Evidence{Check: green, WasRed: true, Crash: "It crashed."}, checked},
		"still red":                   {Evidence{Check: red, WasRed: true}, Ruling{Outcome: model.Refused, Failure: red}},
		"timed out":                   {Evidence{Check: slow, Attached: true}, Ruling{Outcome: model.Refused, Failure: slow}},
		"red, though accepted":        {Evidence{Check: red, Accepted: model.Reviewed}, Ruling{Outcome: model.Refused, Failure: red}},
		"breaks the Goal's check":     {Evidence{Check: green, WasRed: true, GoalCheck: red, Regresses: true}, Ruling{Outcome: model.Refused, Failure: red}},
		"green by a changed test":     {Evidence{Check: green, WasRed: true, Concerns: some, Reviews: true}, review},
		"green by a changed script":   {Evidence{Check: green, WasRed: true, Pinned: some}, Ruling{Outcome: model.Stuck, Ask: model.AskPinned}},
		"green with no change":        {Evidence{Check: green, WasRed: true, Empty: true}, refused},
		"held back by the agent":      {Evidence{Check: green, WasRed: true, Report: model.Report{Outcome: model.Progress}}, Ruling{Outcome: model.Progress}},
		"a Gate is open":              {Evidence{Check: green, WasRed: true, Waits: true}, Ruling{Outcome: model.Stuck}},
		"conflicts":                   {Evidence{Check: green, WasRed: true, Conflicts: some}, refused},
		"green before":                {Evidence{Check: green, Reviews: true}, review},
		"no check":                    {Evidence{Reviews: true, Report: model.Report{Outcome: model.Complete}}, review},
		"no check, in a crash":        {Evidence{Crash: "It crashed."}, refused},
		"reviews off":                 {Evidence{}, claimed},
		"attached":                    {Evidence{Attached: true, Reviews: true}, claimed},
		"no change needed":            {Evidence{Empty: true, Report: model.Report{Note: "It is so already."}}, Ruling{Outcome: model.Stuck, Ask: model.AskNoChange}},
		"the owner agrees":            {Evidence{Empty: true, Accepted: model.Claimed, Reviews: true}, claimed},
		"a review accepted":           {Evidence{Accepted: model.Reviewed, Reviews: true}, Ruling{Outcome: model.Complete, Proof: model.Reviewed}},
		"rejected and unchanged":      {Evidence{Rejected: true, Reviews: true}, refused},
	} {
		got := Judge(c.Evidence)
		if c.want.Reason = got.Reason; got != c.want || got.Reason == "" {
			t.Errorf("%s: got %+v, want %+v with a reason", name, got, c.want)
		}
	}
}
