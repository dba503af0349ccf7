package rule

import (
	"cmp"
	"strings"
	"testing"

	"yomp/internal/model"
)

func TestDecide(t *testing.T) {
	work, replan := &model.Todo{Kind: model.Work}, &model.Todo{Kind: model.Replan}
	submitted := &model.Todo{Kind: model.Work, Rank: model.RankSubmitted}
	gate := &model.Gate{ID: "q1"}
	total := []model.Meter{{Unit: model.UnitTurns, Limit: 5, Used: 5}}
	daily := []model.Meter{{Unit: model.UnitUSD, Daily: true, Limit: 2, Used: 2.5}}
	busy := &model.Goal{Todos: model.Counts{Running: 1, Waiting: 1}}
	for name, c := range map[string]struct {
		Facts
		want Decision // its Reason is a part of the whole
	}{
		"ready":                      {Facts{Candidate: work}, Decision{Action: Work, Todo: work}},
		"a stop wins over all":       {Facts{Goal: &model.Goal{Status: model.GoalStopped}, Held: work, Barrier: gate}, Decision{Action: Stop, Reason: "goal resume"}},
		"done":                       {Facts{Goal: &model.Goal{Status: model.GoalDone}, Barrier: gate}, Decision{Action: Stop, Reason: "Adding a Todo"}},
		"a barrier halts a Turn":     {Facts{Held: work, Barrier: gate}, Decision{Action: Ask, Reason: "gate approve q1"}},
		"a Gate on other Todos":      {Facts{Candidate: work, Gate: gate}, Decision{Action: Work, Todo: work}},
		"a Gate on all that is left": {Facts{Gate: gate, Due: 7}, Decision{Action: Ask, WakeAt: 7, Reason: "gate reject q1"}},
		"a total limit":              {Facts{Candidate: work, Meters: total}, Decision{Action: Stop, Reason: "--max-turns 10"}},
		"a daily limit":              {Facts{Candidate: work, Meters: daily, Relief: 9}, Decision{Action: Wait, WakeAt: 9, Reason: "--daily-usd 5"}},
		"the last Turn goes on":      {Facts{Held: work, Meters: total}, Decision{Action: Work, Todo: work}},
		"landing is free":            {Facts{Candidate: submitted, Meters: total}, Decision{Action: Work, Todo: submitted}},
		"a replan":                   {Facts{Candidate: replan, Replanning: true}, Decision{Action: Replan, Todo: replan}},
		"no new work in a replan":    {Facts{Goal: busy, Candidate: work, Replanning: true, Gate: gate, Due: 7}, Decision{Action: Wait, WakeAt: 7, Reason: "replan"}},
		"a resting host":             {Facts{Candidate: work, Resting: model.HostState{Until: 8}}, Decision{Action: Wait, WakeAt: 8, Reason: "rests"}},
		"landing needs no host":      {Facts{Candidate: submitted, Resting: model.HostState{Until: 8}}, Decision{Action: Work, Todo: submitted}},
		"the rest is reserved":       {Facts{Goal: busy, Candidate: work, Crowded: true, Due: 7}, Decision{Action: Wait, WakeAt: 7, Reason: "reserved"}},
		"a probe":                    {Facts{Poll: 7, Due: 7}, Decision{Action: Wait, WakeAt: 7, Reason: "probe"}},
		"others hold the work":       {Facts{Goal: busy, Due: 7}, Decision{Action: Wait, WakeAt: 7, Reason: "lease"}},
		"no Todos":                   {Facts{}, Decision{Action: Wait, Reason: "Adding one"}},
	} {
		c.Goal = cmp.Or(c.Goal, &model.Goal{})
		got := Decide(c.Facts)
		if got.Action != c.want.Action || got.Todo != c.want.Todo || got.WakeAt != c.want.WakeAt || !strings.Contains(got.Reason, c.want.Reason) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
