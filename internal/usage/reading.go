package usage

import (
	"cmp"
	"strconv"
)

// maxDamage is how many damaged records are listed. All are counted.
const maxDamage = 1000

// reading enters one log in the Book.
type reading struct {
	*Book
	meter
	file  *logFile
	lines int // before the current piece

	at        place
	shared    *place // the last that a request was put in
	latest    *request
	latestKey uint64
	stretch   *stretch // nil for a subagent

	prompt   string
	subagent bool
	over     bool               // the Turn has ended, or ends with this prompt
	open     map[string]verdict // calls with no result yet
	waiting  []pendingCall      // Codex's calls, until the record of their response
}

type pendingCall struct {
	id      string
	verdict verdict
}

func (b *Book) open(file *logFile) *reading {
	return &reading{Book: b, file: file, stretch: new(stretch), open: map[string]verdict{}}
}

func (r *reading) take(e *entry) {
	if record, ok := r.read(e); ok {
		r.bill(record)
		return
	}
	switch e.kind {
	case opened:
		r.begin(e.text)
	case counted:
		if e.text != "" && !r.itemized {
			r.report(e)
		} else if !r.itemized { // nothing was billed for calls that have returned by now
			r.dropReturned()
		}
	case called:
		if r.open[e.ID] = e.verdict; r.file.host == codex {
			r.waiting = append(r.waiting, pendingCall{e.ID, e.verdict})
		} else {
			r.count(r.latest, r.latestKey, pendingCall{e.ID, e.verdict})
		}
	case returned, finished:
		r.result(e)
	case prompted:
		if r.dropWaiting(); r.over && (e.ID == "" || e.ID != r.prompt) {
			r.at.link = link{}
		}
		r.prompt = e.ID
	case briefed, launched:
		if !r.subagent {
			r.at.link, r.over = link{brief: e.text}, e.kind == launched
		}
	case spawned:
		r.spawn(link{subagent: e.text, thread: r.current("")}, r.at.link)
	case compacted:
		if r.file.host == claude {
			r.compaction(e)
		}
	case claimed:
		r.claim(e)
	case damaged:
		r.report(e)
	}
}

// current is the thread of this name, or else the log's own.
func (r *reading) current(id string) *thread {
	if id = cmp.Or(id, r.meter.thread); r.at.thread == nil || r.at.thread.id != id {
		r.at.thread = r.Book.thread(id, r.file.host)
	}
	return r.at.thread
}

func (r *reading) begin(subagent string) {
	if subagent != "" && !r.subagent {
		t := r.current("")
		r.subagent, r.stretch, r.at.link = true, nil, link{subagent: subagent, thread: t}
		if subagent != sideCalls {
			t.delegated--
		}
	}
}

// enter finds or adds a request of the current thread, and reports whether it is new.
func (r *reading) enter(key uint64) (*request, bool) {
	found := r.request(key)
	if found.place != nil {
		r.at.thread.repeat(found, r.stretch)
		return found, false
	}
	found.place, found.stretch = r.here(), r.stretch
	return found, true
}

func (r *reading) here() *place {
	if r.shared == nil || *r.shared != r.at {
		r.shared = r.place(r.at)
	}
	return r.shared
}

func (r *reading) bill(record Record) {
	t := r.current(record.Thread)
	r.at.model, r.at.year, r.at.month, r.at.day = record.Model, 0, 0, 0
	if !record.Time.IsZero() {
		r.at.year, r.at.month, r.at.day = record.Time.Local().Date()
	}
	if r.itemized {
		r.dropReturned()
	}
	r.latestKey = r.key(record.ID)
	found, fresh := r.enter(r.latestKey)
	if fresh && r.at.link.subagent == sideCalls {
		t.compactions--
	}
	found.Tokens, found.count, r.latest = found.Plus(beyond(record.Tokens, found.Tokens)), 1, found
	for _, c := range r.waiting {
		r.count(found, r.latestKey, c)
	}
	r.waiting = r.waiting[:0]
}

// report lists a damaged record. Whatever calls it held are unknown.
func (r *reading) report(e *entry) {
	line := r.lines + int(e.line)
	if r.damaged++; len(r.damage) < maxDamage {
		r.damage = append(r.damage, Damage{r.file.path, line, e.text})
	}
	if r.dropWaiting(); r.file.host != codex {
		r.stray(r.file.path + strconv.Itoa(line))
	}
}
