package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"yomp/internal/app"
	"yomp/internal/chat"
	"yomp/internal/chore"
	"yomp/internal/config"
	"yomp/internal/delegation"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/notice"
	"yomp/internal/op"
	"yomp/internal/schedule"
	"yomp/internal/store"
)

// Project is one store, and the runners that serve has on it.
type Project struct {
	app.Project
	ID, Name string

	fleet    *Fleet
	mu       sync.Mutex
	failure  error
	runs     map[string]*run // by Goal, ended ones too
	speaking map[string]bool // by Conversation
}

// Failure is why the store could not be read at the last look, or nil.
func (p *Project) Failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

// watch reads the Goals when an event has come, and once in a while besides.
func (p *Project) watch() {
	ctx, outbox := p.fleet.ctx, make(chan []*model.Goal, 1)
	p.fleet.working.Go(func() { p.sendNotices(outbox) })
	defer close(outbox)
	background := chores{p, map[string]chore.Loop{}}
	defer background.finish()
	var goals []*model.Goal
	var due, scheduled []string // Conversations, and Goals
	var activity int64
	var swept, second time.Time
	for looking := true; looking; looking = p.fleet.pause(ctx) {
		before, fresh := activity, time.Since(swept) > 5*time.Second
		var err error
		if !p.DB.Refresh() {
			activity, goals, due, scheduled, fresh = 0, nil, nil, nil, false
		} else {
			err = p.DB.Read(ctx, func(tx *store.Tx) error {
				if activity = kernel.Activity(tx) + chat.Activity(tx); activity != before || fresh {
					goals, due, scheduled, swept, fresh = kernel.Goals(tx), chat.Due(tx), schedule.Goals(tx), time.Now(), true
				}
				return nil
			})
		}
		// A running Turn spends and prints with no event.
		now := time.Now().Truncate(time.Second)
		ticks := now != second && slices.ContainsFunc(goals, func(goal *model.Goal) bool { return goal.Todos.Running > 0 })
		if second = now; p.note(err) || activity != before || ticks {
			p.fleet.announce()
		}
		if err != nil || p.fleet.Alone {
			continue
		}
		p.speak(due)
		if p.tend(goals); fresh && len(outbox) == 0 {
			outbox <- goals
		}
		if fresh {
			background.nudge(scheduled)
		}
	}
}

func (p *Project) note(failure error) (news bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	news, p.failure = (failure == nil) != (p.failure == nil), failure
	return news
}

// sendNotices delivers what no runner or command has, such as a notice whose target was down.
// It also revives delegated workers.
func (p *Project) sendNotices(latest <-chan []*model.Goal) {
	settled := map[string]int64{} // the event up to which a Goal has nothing to send
	for goals := range latest {
		if slices.ContainsFunc(goals, func(goal *model.Goal) bool { return goal.Requests.Unfinished > 0 }) {
			_ = delegation.Tend(p.fleet.ctx, p.Env) // watch reports a store that cannot be read
		}
		for _, goal := range goals {
			if settled[goal.ID] == goal.Seq {
				continue
			}
			settings, _ := config.Resolve(goal.Config, model.Config{})
			retryAt, failures, err := notice.Deliver(context.WithoutCancel(p.fleet.ctx), p.DB, goal.ID, settings.Notify)
			for _, failure := range failures {
				p.log(goal.ID, failure)
			}
			if retryAt == 0 && err == nil {
				settled[goal.ID] = goal.Seq
			}
		}
	}
}

func (p *Project) log(goalID, text string) {
	prefix := fmt.Sprintf("%s %s/%s: ", time.Now().Format(time.DateTime), p.Name, goalID)
	fmt.Fprintln(p.fleet.Log, op.Escape(prefix+strings.ReplaceAll(text, "\n", "\n"+prefix)))
}
