package runner

import (
	"cmp"
	"sync"
	"time"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/pulse"
)

// recorder writes a launch's content-free records, for `diagnose`.
type recorder struct {
	mu           sync.Mutex
	log          *pulse.Log
	host, thread string
	last         pulse.Kind
	lastAt       time.Time
	failing      bool
}

func (l *launch) startRecords() *recorder {
	r := &recorder{log: pulse.Of(l.StoreDir, l.ID), host: l.hostName}
	r.add(pulse.Record{Kind: pulse.Start})
	return r
}

func (r *recorder) add(record pulse.Record) {
	record.Host, record.Thread = r.host, r.thread
	r.log.Add(record)
	r.last, r.lastAt = record.Kind, time.Now().Round(0) // the wall clock goes on while a laptop sleeps
}

func (r *recorder) see(event host.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	named := event.Thread != "" && event.Thread != r.thread
	r.thread = cmp.Or(event.Thread, r.thread)
	for _, call := range event.Calls {
		r.add(pulse.Record{Kind: pulse.Call, Tool: call.Tool, Arguments: call.Arguments})
	}
	switch {
	case event.Retrying:
		r.failing = true
		r.add(pulse.Record{Kind: pulse.Error, Class: "request_failed"})
	case len(event.Calls) > 0:
		r.failing = false
	case r.failing && event.Activity == "": // only work shows that the error has passed
	case named || r.failing || r.last == pulse.Watch || time.Since(r.lastAt) >= time.Second:
		r.failing = false
		r.add(pulse.Record{Kind: pulse.Alive})
	}
}

// watch tells a silent host from a runner that is gone.
func (r *recorder) watch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastAt) >= pulse.WatchEvery.Std() {
		r.add(pulse.Record{Kind: pulse.Watch})
	}
}

// end comes after the last event. A stop by the owner or at a limit is no error of the host's.
func (r *recorder) end(ending model.Ending) {
	switch ending {
	case model.Halted, model.Limited:
	case "":
		r.add(pulse.Record{Kind: pulse.Alive})
	default:
		r.add(pulse.Record{Kind: pulse.Error, Class: string(ending)})
	}
	r.add(pulse.Record{Kind: pulse.End})
}
