package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"yomp/internal/model"
)

// How often a store is asked for its latest event, which costs one small read.
const (
	whileWatched = 60 * time.Millisecond
	otherwise    = time.Second
)

// Changes tells open pages that something has changed, and not what: each draws itself again.
type Changes struct {
	mu       sync.Mutex
	process  string // so that no version of an earlier serve passes for a current one
	count    int64
	watchers int
	changed  signal
	nudged   signal
}

// signal wakes all who wait for it.
type signal struct{ next chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) fire() {
	if s.next != nil {
		close(s.next)
	}
	s.next = nil
}

// Version names the present, and gives a channel that closes once that is past.
func (c *Changes) Version() (version string, past <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.process = cmp.Or(c.process, model.NewID())
	return fmt.Sprint(c.process, "-", c.count), c.changed.wait()
}

func (c *Changes) announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	c.changed.fire()
}

// Nudge has every store looked at now.
func (c *Changes) Nudge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nudged.fire()
}

// Watch has the stores looked at often, until it is undone.
func (c *Changes) Watch() (undo func()) {
	add := func(n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watchers += n
		c.nudged.fire()
	}
	add(1)
	return func() { add(-1) }
}

// pause waits for the next look, and reports false if ctx ends first.
func (c *Changes) pause(ctx context.Context) bool {
	c.mu.Lock()
	wait, nudged := otherwise, c.nudged.wait()
	if c.watchers > 0 {
		wait = whileWatched
	}
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return false
	case <-nudged:
	case <-time.After(wait):
	}
	return true
}
