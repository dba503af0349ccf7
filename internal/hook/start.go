package hook

import (
	"fmt"
	"strings"
	"unicode"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/pulse"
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
	var bound binding
	err := c.DB.Write(c.ctx, func(tx *store.Tx) (err error) {
		bound, err = c.bind(tx, words)
		return err
	})
	next := step{why: bound.spent}
	if err == nil && bound.spent == "" {
		next, err = c.next(bound.goalID)
	}
	if err != nil {
		failure := model.AsError(err)
		next = step{why: strings.TrimSpace(failure.Message + " " + failure.Next)}
	}
	if next.brief == "" {
		return c.decline(next.why)
	}
	c.record(next.turnID, pulse.Record{Kind: pulse.Start})
	return c.bindTo(bound.goalID, c.inform(tell("This thread works on Goal %s.%s Anything that you type pauses it.", bound.goalID, bound.left), next.brief))
}

func (c call) decline(why string) Reply {
	return c.inform(tell("%s", why), "yomp has no work for you now. Tell the person why, and end your reply: "+why)
}

// obey takes the words that people use to steer a loop, which must not become an objective.
func (c call) obey(words string) (Reply, error) {
	switch strings.ToLower(strings.TrimRight(words, ".!?")) {
	case "resume", "continue", "go", "go on":
		return c.start(""), nil
	case "stop", "pause", "cancel", "status", "help":
		t, err := c.bound()
		if t != nil {
			_, err = c.pause()
		}
		return c.decline(fmt.Sprintf("No Goal runs in this thread until you type %s. yomp status shows where things stand, and yomp goal stop stops a Goal everywhere.", c.command())), err
	}
	return c.start(words), nil
}

// binding is what came of binding a thread.
type binding struct {
	goalID string
	left   string // says that it turned from an unfinished Goal
	spent  string // why even its open Turn may not go on
}

func (c call) bind(tx *store.Tx, words string) (bound binding, err error) {
	var goalID string
	old := c.thread(tx)
	tx.Lock("goals")
	goal, err := c.choose(kernel.Goals(tx), old, words)
	if err != nil {
		return bound, err
	}
	if goal != nil {
		goalID = goal.ID
	}
	t := &thread{ID: c.Thread}
	var b *kernel.Board
	if old == nil {
		c.readLogs(t) // what came before is not the Goal's
	} else if b, err = c.meter(tx, old); err != nil {
		return bound, err
	} else if t.Logs, t.Latest = old.Logs, old.Latest; old.GoalID != goalID && b.Goal.Status != model.GoalDone {
		if bound.left = " Goal " + old.GoalID + " is left unfinished."; b.Turn != nil {
			b.GiveUp("Its thread turned to another Goal.")
		}
	}

	// The words are the person's, so the Goal and its first Todo are the owner's. A
	// timer or a nested host can type them too, so they never resume a stopped Goal.
	switch {
	case goal == nil:
		b, _, err = kernel.CreateGoal(tx, model.Actor{}, kernel.NewGoal{Objective: words})
	case old != nil && old.GoalID == goalID:
		b = b.AsOwner()
	default:
		b, err = kernel.Attend(tx, model.Actor{GoalID: goalID})
	}
	if err != nil {
		return bound, err
	}
	if !b.Goal.Planned() {
		b.AddObjective()
	}
	if t.GoalID = b.Goal.ID; old == nil {
		threads.Insert(tx, t)
	} else {
		threads.Update(tx, t)
	}
	bound.goalID, bound.spent = t.GoalID, overspent(b)
	return bound, nil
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
		case words == "" && old != nil && old.GoalID == goal.ID, goal.Pursues(words):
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
