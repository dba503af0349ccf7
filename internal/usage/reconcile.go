package usage

import (
	"yomp/internal/model"
)

// claim is Claude Code's own total for a thread, written as it exits. It includes what has no row in the
// transcript, such as compactions and subagents, and all that a fork's parent had spent.
type claim struct {
	start  string // when the first of the thread's line began
	usd    *float64
	models byModel
}

// stretch is the rows between two claims, with the later of those once it is read.
type stretch struct{ claim *claim }

// thread is a main thread with its subagents.
type thread struct {
	id, host string
	claim    *claim
	last     *place  // where it stood at that claim
	rows     byModel // what its logs show up to there
	// What a fork took over.
	copied    map[*request]bool
	inherited *stretch
	// How many are known to have happened, beyond those whose own logs were read.
	compactions, delegated int32
}

// byModel is a list, since there are one or two and a map for each thread would weigh far more.
type byModel []modelTokens

type modelTokens struct {
	name string
	model.Tokens
}

func (m *byModel) add(name string, tokens model.Tokens) {
	for i, known := range *m {
		if known.name == name {
			(*m)[i].Tokens = known.Plus(tokens)
			return
		}
	}
	*m = append(*m, modelTokens{name, tokens})
}

func (m byModel) of(name string) model.Tokens {
	for _, known := range m {
		if known.name == name {
			return known.Tokens
		}
	}
	return model.Tokens{}
}

func (m byModel) total() (sum model.Tokens) {
	for _, known := range m {
		sum = sum.Plus(known.Tokens)
	}
	return sum
}

// repeat notes that a request has come up again, in this thread's log.
func (t *thread) repeat(r *request, now *stretch) {
	switch {
	case r.place.thread != t:
		if t.copied == nil {
			t.copied = map[*request]bool{}
		}
		t.copied[r], t.inherited = true, r.stretch
	case r.stretch != nil && r.stretch.claim == nil: // the earlier copy of the log may have been shorter
		r.stretch = now
	}
}

func (r *reading) compaction(e *entry) {
	t := r.current(e.Thread)
	if _, fresh := r.enter(r.key("compaction", e.ID)); fresh {
		t.compactions++
		r.spawn(link{subagent: sideCalls, thread: t}, r.at.link)
	}
}

func (r *reading) claim(e *entry) {
	t := r.current(e.Thread)
	if t.claim == nil || e.claim.models.total().Total() > t.claim.models.total().Total() {
		t.claim, t.last = e.claim, r.here()
	}
	if r.stretch != nil {
		r.stretch.claim, r.stretch = e.claim, new(stretch)
	}
}

// reconcile adds what Claude Code claims beyond the rows that were read. Where it cannot tell what a
// thread inherited, it takes the larger figure, so that nothing counts twice.
func (b *Book) reconcile() {
	for r := range b.all {
		if t := r.place.thread; t.claim != nil && (r.stretch == nil || r.stretch.claim != nil) {
			t.rows.add(r.place.model, r.Tokens)
		}
	}
	lines := map[string]*claim{}
	for _, t := range b.order {
		if t.claim == nil {
			continue
		}
		known := t.inheritance(lines[t.claim.start])
		for _, m := range t.rows {
			known.add(m.name, m.Tokens)
		}
		if b.supplement(t, known); t.claim.start != "" {
			lines[t.claim.start] = t.claim
		}
	}
}

// inheritance is what a thread's claim started from. elder is the claim of an earlier thread of the same line, if there is one.
func (t *thread) inheritance(elder *claim) byModel {
	if t.inherited != nil && t.inherited.claim != nil {
		elder = t.inherited.claim
	}
	var copied byModel
	for r := range t.copied {
		copied.add(r.place.model, r.Tokens)
	}
	if elder != nil {
		for _, m := range elder.models {
			copied.add(m.name, beyond(m.Tokens, copied.of(m.name)))
		}
	}
	return copied
}

func (b *Book) supplement(t *thread, known byModel) {
	left := beyond(t.claim.models.total(), known.total()) // the bound holds even if a model goes by two names
	at := *t.last
	if at.link = (link{}); t.delegated <= 0 && t.compactions > 0 {
		at.link = link{subagent: sideCalls, thread: t}
	}
	count, unseen := max(t.compactions, 0)+max(t.delegated, 0), max(t.delegated, 0)
	for _, m := range t.claim.models {
		missing := beyond(m.Tokens, known.of(m.name))
		if missing = beyond(missing, beyond(missing, left)); missing.Total() == 0 {
			continue
		}
		at.model, left = m.name, beyond(left, missing)
		r := b.request(b.key("unitemized", t.id, m.name))
		*r = request{Tokens: missing, place: b.place(at), count: max(count, 1), unresolved: unseen}
		b.unitemized[r.place], count, unseen = r.sum().Total, 0, 0
	}
}
