package hook

import (
	"slices"
	"strings"
	"unicode"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// invocation finds the words after /yomp or $yomp.
func invocation(prompt string) (words string, asked bool) {
	prompt = strings.TrimSpace(prompt)
	end := strings.IndexFunc(prompt+" ", unicode.IsSpace)
	return strings.TrimSpace(prompt[end:]), prompt[:end] == "/yomp" || prompt[:end] == "$yomp"
}

// start binds the thread and gives it its first brief. The person asked, so they hear of a failure.
func (c call) start(words string) Reply {
	var goalID string
	err := c.DB.Write(c.ctx, func(tx *store.Tx) (err error) {
		goalID, err = c.bind(tx, words)
		return err
	})
	var next step
	if err == nil {
		next, err = c.next(goalID)
	}
	if err != nil {
		failure := model.AsError(err)
		next = step{why: strings.TrimSpace(failure.Message + " " + failure.Next)}
	}
	if next.brief == "" {
		return c.inform(tell("%s", next.why), "yomp has no work for you now. Tell the person why, and end your reply: "+next.why)
	}
	return c.inform(tell("This thread works on Goal %s. Anything that you type pauses it.", goalID), next.brief)
}

func (c call) bind(tx *store.Tx, words string) (goalID string, err error) {
	old := c.thread(tx)
	tx.Lock("goals")
	goal, err := c.choose(kernel.Goals(tx), old, words)
	if err != nil {
		return "", err
	}
	if goal != nil {
		goalID = goal.ID
	}
	t := &thread{ID: c.Thread}
	var b *kernel.Board
	if old == nil {
		c.readLogs(t) // what came before is not the Goal's
	} else if b, err = c.meter(tx, old); err != nil {
		return "", err
	} else if t.Logs = old.Logs; old.GoalID != goalID && b.Turn != nil {
		b.GiveUp("Its thread turned to another Goal.")
	}

	// The words are the person's, so the Goal and its first Todo are the owner's.
	switch {
	case goal == nil:
		b, _, err = kernel.CreateGoal(tx, model.Actor{}, kernel.NewGoal{Objective: words})
	case old != nil && old.GoalID == goalID:
		b = b.AsOwner()
	default:
		b, err = kernel.Attend(tx, model.Actor{GoalID: goalID})
	}
	if err != nil {
		return "", err
	}
	if b.Resume(); b.Goal.Todos == (model.Counts{}) {
		b.AddObjective()
	}
	if t.GoalID = b.Goal.ID; old == nil {
		threads.Insert(tx, t)
	} else {
		threads.Update(tx, t)
	}
	return t.GoalID, nil
}

// choose finds the Goal that the words mean. It is nil if they are a new objective.
func (c call) choose(goals []*model.Goal, old *thread, words string) (*model.Goal, error) {
	var unfinished []*model.Goal
	var ids []string
	for _, goal := range goals {
		switch {
		case goal.ID == words:
			return goal, nil
		case goal.Status == model.GoalDone:
		case words == "" && old != nil && old.GoalID == goal.ID, slices.Equal(strings.Fields(goal.Objective), strings.Fields(words)):
			return goal, nil
		default:
			unfinished, ids = append(unfinished, goal), append(ids, goal.ID)
		}
	}
	switch {
	case words != "":
		return nil, nil
	case len(unfinished) == 0:
		return nil, model.Errorf(model.NotFound, "There is no unfinished Goal here.").Then("Start one with %s OBJECTIVE.", c.command())
	case len(unfinished) > 1:
		return nil, model.Errorf(model.Invalid, "Several Goals are unfinished: %s.", model.List(ids, 10)).Then("Name one with %s GOAL_ID.", c.command())
	}
	return unfinished[0], nil
}
