package usage

import "slices"

// count adds a call to its request, once however many logs repeat it.
func (r *reading) count(to *request, key uint64, c pendingCall) {
	if c.verdict == other {
		return
	}
	if key += r.key(c.id); r.calls[key] {
		return
	}
	switch r.calls[key] = true; c.verdict {
	case control:
		to.recognised++
	case unresolved:
		to.unresolved++
	default:
		to.place.thread.delegated++
	}
}

// stray counts a call that may have been yomp's, and that no request is known for.
func (r *reading) stray(id string) {
	found, _ := r.enter(r.key("stray", r.current("").id, id))
	found.unresolved = 1
}

// dropReturned gives up on calls that returned before any record of their response. Their stream
// was cut and never billed, and the next record is another request's.
func (r *reading) dropReturned() {
	r.waiting = slices.DeleteFunc(r.waiting, func(c pendingCall) bool {
		_, running := r.open[c.id]
		if !running && c.verdict >= unresolved {
			r.stray(c.id)
		}
		return !running
	})
}

func (r *reading) dropWaiting() {
	for _, c := range r.waiting {
		if c.verdict >= unresolved {
			r.stray(c.id)
		}
	}
	r.waiting = r.waiting[:0]
}

func (r *reading) result(e *entry) {
	v, known := r.open[e.ID]
	delete(r.open, e.ID)
	switch {
	case !known:
		r.stray(e.ID)
	case v < unresolved:
	case e.text != "" && e.text != r.at.link.brief:
		r.at.link, r.over = link{brief: e.text}, false
	case e.kind == finished:
		r.over = !r.subagent
	}
}
