package host

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

// Wire is a Speaker's side of one reply: the host's standard input, the text so
// far, and the steers that are on their way.
type Wire struct {
	Reply
	Images []Image

	input   *queue
	ready   chan struct{}
	pending []sentSteer
}

type sentSteer struct {
	key    string
	settle func(Delivery)
}

// Send writes a line of JSON. It never waits, since a host may not read until it has been read.
func (w *Wire) Send(message any) { _ = json.NewEncoder(w.input).Encode(message) }

// HangUp ends the host's input, on which it exits.
func (w *Wire) HangUp() { w.input.close() }

// Ready says that the message is in the thread, so the reply can be steered and interrupted.
func (w *Wire) Ready() {
	select {
	case <-w.ready:
	default:
		close(w.ready)
	}
}

// Pending reports whether any steer is yet to be settled.
func (w *Wire) Pending() bool { return len(w.pending) > 0 }

// Settle settles the oldest pending steer with the key, and reports whether there was one.
func (w *Wire) Settle(key string, delivery Delivery) bool {
	i := slices.IndexFunc(w.pending, func(s sentSteer) bool { return s.key == key })
	if i < 0 {
		return false
	}
	if delivery == Delivered {
		w.kept = len(w.answers)
	}
	w.pending[i].settle(delivery)
	w.pending = slices.Delete(w.pending, i, i+1)
	return true
}

// SettleAll settles every pending steer.
func (w *Wire) SettleAll(delivery Delivery) {
	for w.Pending() {
		w.Settle(w.pending[0].key, delivery)
	}
}

// queue is a pipe whose writer never waits.
type queue struct {
	changed *sync.Cond
	unread  bytes.Buffer
	closed  bool
}

func newQueue() *queue { return &queue{changed: sync.NewCond(new(sync.Mutex))} }

func (q *queue) Write(p []byte) (int, error) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	if !q.closed {
		q.unread.Write(p)
		q.changed.Signal()
	}
	return len(p), nil
}

func (q *queue) Read(p []byte) (int, error) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	for q.unread.Len() == 0 && !q.closed {
		q.changed.Wait()
	}
	return q.unread.Read(p)
}

func (q *queue) close() {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	q.closed = true
	q.changed.Signal()
}
