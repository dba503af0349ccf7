// Package fleet looks after all of a user's projects for serve: it notices their
// changes, runs the Goals that were handed to it, and sends their notices.
package fleet

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"yomp/internal/app"
	"yomp/internal/config"
	"yomp/internal/host"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Options say what a Fleet is for.
type Options struct {
	Home app.Project // where serve was started
	// Alone keeps to that project and only watches it, for a server whose token is an agent's.
	Alone bool
	Host  host.Host // overrides every Goal's, for the demo
	Log   io.Writer
}

// Fleet is the projects of one serve.
type Fleet struct {
	Options
	Changes
	// Machine is where operations on the machine's settings run, so that they create no store in a project.
	Machine op.Env

	ctx      context.Context
	working  sync.WaitGroup
	mu       sync.Mutex
	projects []*Project
}

// Start works until ctx ends.
func Start(ctx context.Context, options Options) *Fleet {
	f := &Fleet{Options: options, ctx: ctx}
	f.Machine = op.Env{DB: store.Open(filepath.Join(f.Home.StateDir, "serve"), "")}
	if f.add(f.Home); !f.Alone {
		f.discover()
		f.working.Go(f.watchMachine)
	}
	return f
}

// Wait returns once every runner has ended and kept its work.
func (f *Fleet) Wait() { f.working.Wait() }

// Projects lists the projects, serve's own first.
func (f *Fleet) Projects() []*Project {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.projects)
}

// Find is the project with an id, or nil.
func (f *Fleet) Find(id string) *Project {
	projects := f.Projects()
	if i := slices.IndexFunc(projects, func(p *Project) bool { return p.ID == id }); i >= 0 {
		return projects[i]
	}
	return nil
}

// Add takes in a project, unless it is known.
func (f *Fleet) Add(at app.Place) *Project { return f.add(app.Open(at, f.Home.StateDir)) }

func (f *Fleet) add(project app.Project) *Project {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.projects, func(p *Project) bool { return p.ID == project.ID() }); i >= 0 {
		return f.projects[i]
	}
	project.Remote, project.Cwd = true, project.Dir
	p := &Project{Project: project, ID: project.ID(), Name: filepath.Base(project.Dir), fleet: f, runs: map[string]*run{}, speaking: map[string]bool{}}
	if f.projects = append(f.projects, p); p.DB.Refresh() && !f.Alone {
		p.Register() // it may have been moved or copied since its store was made
	}
	f.working.Go(p.watch)
	f.announce()
	return p
}

func (f *Fleet) discover() {
	for _, at := range app.Registered(f.Home.StateDir) {
		f.Add(at)
	}
}

// watchMachine notices new projects and changed settings. Now and then it announces
// a change regardless, since time alone ends leases and ages what pages show.
func (f *Fleet) watchMachine() {
	modified := func(path string) (at time.Time) {
		if info, err := os.Stat(path); err == nil {
			at = info.ModTime()
		}
		return at
	}
	var before [3]time.Time
	for f.pause(f.ctx) {
		now := [3]time.Time{modified(config.MachinePath()), modified(app.Registry(f.Home.StateDir)), time.Now().Truncate(10 * time.Second)}
		if now != before {
			before = now
			f.discover()
			f.announce()
		}
	}
}
