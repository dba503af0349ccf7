package fleet

import (
	"cmp"

	"yomp/internal/app"
	"yomp/internal/chore"
	"yomp/internal/lark"
	"yomp/internal/model"
	"yomp/internal/schedule"
	"yomp/internal/store"
)

// startChores fires the project's schedules, and serves its chats in Lark.
func (p *Project) startChores() []chore.Loop {
	if p.fleet.Alone {
		return nil
	}
	start := func(name string, do func() (chore.Round, error)) chore.Loop {
		return chore.Start(chore.Until(p.fleet.ctx, func() (chore.Round, error) {
			if readable := p.Failure() == nil && p.DB.Refresh(); !readable {
				return chore.Round{}, nil
			}
			return do()
		}), func(line string) { p.log(name, line) })
	}
	bridge := &lark.Bridge{Env: p.Env, Named: app.Named}
	return []chore.Loop{
		start("schedules", p.fireSchedules),
		start("lark", func() (chore.Round, error) { return bridge.Tend(p.fleet.ctx) }),
	}
}

func (p *Project) fireSchedules() (all chore.Round, err error) {
	var goals []string
	err = p.DB.Read(p.fleet.ctx, func(tx *store.Tx) error {
		goals = schedule.Goals(tx)
		return nil
	})
	for _, goalID := range goals {
		round, failure := schedule.Tend(p.fleet.ctx, p.Env, goalID)
		all.Lines, all.Again, err = append(all.Lines, round.Lines...), model.Earliest(all.Again, round.Again), cmp.Or(err, failure)
	}
	return all, err
}
