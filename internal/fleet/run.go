package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/runner"
	"yomp/internal/workspace"
)

// run is serve's runner on one Goal, and its runner.Display. The Project's lock guards it.
type run struct {
	project *Project
	goalID  string

	alive     bool
	over      int64     // the event at which nothing was left to run
	notBefore time.Time // so that no failure can spin
	lines     []string
	live      map[int]string
}

// Runner is what serve's runner on a Goal has said.
type Runner struct {
	Alive bool
	Lines []string // the latest
	Doing []string // by each busy worker
}

// Runner is the zero Runner if this serve has not run the Goal.
func (p *Project) Runner(goalID string) (said Runner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.runs[goalID]; r != nil {
		said = Runner{Alive: r.alive, Lines: slices.Clone(r.lines)}
		for _, worker := range slices.Sorted(maps.Keys(r.live)) {
			said.Doing = append(said.Doing, r.live[worker])
		}
	}
	return said
}

func watched(goal *model.Goal) bool { return goal.Status == model.GoalDone && goal.Monitors > 0 }

func hasWork(goal *model.Goal) bool {
	return goal.Status == model.GoalActive || watched(goal) || goal.Reporting()
}

// tend starts a runner on each Goal that was handed to serve and lacks one.
func (p *Project) tend(goals []*model.Goal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, goal := range goals {
		if !goal.Served || goal.Trouble != "" || !hasWork(goal) {
			continue
		}
		if p.runs[goal.ID] == nil {
			p.runs[goal.ID] = &run{project: p, goalID: goal.ID, live: map[int]string{}}
		}
		if r := p.runs[goal.ID]; !r.alive && goal.Seq > r.over && time.Now().After(r.notBefore) {
			r.alive = true
			p.fleet.working.Go(r.work)
		}
	}
}

func (r *run) work() {
	p := r.project
	result, err := r.drive()
	if err != nil && p.fleet.ctx.Err() == nil {
		r.Line(err.Error())
		// If the store is what failed, the next try says so again.
		_ = p.DB.Write(context.Background(), kernel.Attending(model.Actor{GoalID: r.goalID}, func(b *kernel.Board) error {
			if b.Goal.Trouble == "" {
				b.Halted(err)
			}
			return nil
		}))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r.alive, r.notBefore = false, time.Now().Add(time.Second)
	if goal := result.Goal; goal != nil && result.Action == rule.Stop && !watched(goal) {
		r.over, r.notBefore = goal.Seq, time.Time{}
	}
	if result.Goal != nil || err != nil {
		p.fleet.announce()
	}
}

// drive leaves a Goal alone while a terminal's runner or another serve has it.
func (r *run) drive() (runner.Result, error) {
	p := r.project
	home, err := workspace.OpenAt(p.Dir, p.StateDir)
	if err != nil {
		return runner.Result{}, err
	}
	unlock, got := home.TryLock("serve-" + r.goalID)
	defer unlock()
	if !got || home.Attended(r.goalID) {
		return runner.Result{}, nil
	}
	world, err := p.World(r)
	if err != nil {
		return runner.Result{}, err
	}
	world.Served, world.Host = true, p.fleet.Host
	return runner.Run(p.fleet.ctx, world, model.Actor{GoalID: r.goalID}, runner.Input{})
}

// Line implements runner.Display.
func (r *run) Line(text string) {
	const kept = 100
	if strings.TrimSpace(text) == "" {
		return
	}
	r.project.log(r.goalID, text)
	r.project.mu.Lock()
	defer r.project.mu.Unlock()
	r.lines = append(r.lines[max(len(r.lines)-kept, 0):], text)
	r.project.fleet.announce()
}

// Live implements runner.Display.
func (r *run) Live(worker int, text string, _ time.Time) {
	r.project.mu.Lock()
	defer r.project.mu.Unlock()
	_, busy := r.live[worker]
	if r.live[worker] = text; text == "" {
		delete(r.live, worker)
	}
	if busy == (text == "") {
		r.project.fleet.announce()
	}
}
