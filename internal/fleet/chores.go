package fleet

import (
	"yomp/internal/app"
	"yomp/internal/chore"
	"yomp/internal/lark"
	"yomp/internal/schedule"
)

// chores are a project's loops, by name. Each Goal's schedules have their own, so that a slow command delays no other Goal.
type chores struct {
	*Project
	loops map[string]chore.Loop
}

// nudge serves the project's chats in Lark, and fires the schedules of some Goals.
func (c chores) nudge(scheduled []string) {
	bridge := &lark.Bridge{Env: c.Env, Named: app.Named}
	c.keep("(lark)", func() (chore.Round, error) { return bridge.Tend(c.fleet.ctx) })
	for _, goalID := range scheduled {
		c.keep(goalID, func() (chore.Round, error) { return schedule.Tend(c.fleet.ctx, c.Env, goalID) })
	}
}

// keep starts a loop, or nudges the one that has that name.
func (c chores) keep(name string, do func() (chore.Round, error)) {
	if loop, started := c.loops[name]; started {
		loop.Nudge()
		return
	}
	c.loops[name] = chore.Start(chore.Until(c.fleet.ctx, func() (chore.Round, error) {
		if !c.DB.Refresh() {
			return chore.Round{}, nil
		}
		return do()
	}), func(line string) { c.log(name, line) })
}

func (c chores) finish() {
	for _, loop := range c.loops {
		loop.Finish()
	}
}
