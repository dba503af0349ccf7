package usage

import (
	"cmp"
	"fmt"

	"yomp/internal/model"
)

// meter makes Records of one log's entries, given in order.
type meter struct {
	thread, model string
	origin        string // the thread that a fork's copied history belongs to, or else the log's own
	// itemized is set once the file is known to hold a record for each response.
	// Older rollouts have only running totals.
	itemized  bool
	total     model.Tokens
	compacted bool
}

func (m *meter) read(e *entry) (Record, bool) {
	switch e.kind {
	case opened:
		m.thread, m.origin = cmp.Or(m.thread, e.Thread), e.ID
	case modelled:
		m.model = e.Model
	case itemized:
		m.itemized = true
	case compacted:
		m.compacted = true
	case billed:
		m.thread = cmp.Or(e.Thread, m.thread)
		return Record{e.ID, e.Time, m.thread, cmp.Or(e.Model, m.model), e.Tokens}, true
	case counted:
		before := m.total
		if m.itemized || e.text != "" || e.running == before || e.running.Total() == 0 { // an unchanged total is a repeat
			break
		}
		m.total = e.running
		spent := beyond(e.running, before)
		// The first total may include a parent's, and a lower one has started afresh.
		if before.Total() == 0 || e.running.Total() < before.Total() {
			spent = cmp.Or(e.Tokens, e.running)
		}
		return Record{fmt.Sprint(m.origin, e.running), e.Time, m.thread, m.model, spent}, true
	}
	return Record{}, false
}

// parse gives the Record of a line. Its other entries stay in the decoder until the next.
func (m *meter) parse(d decoder, line []byte) (record Record, found bool) {
	n := d.taken()
	n.entries = n.entries[:0]
	d.decode(line)
	for i := range n.entries {
		if r, ok := m.read(&n.entries[i]); ok {
			record, found = r, true
		}
	}
	return record, found
}

// Compacted implements Parser.
func (m *meter) Compacted() bool { return m.compacted }

// Rollout parses one of Codex's logs.
type Rollout struct {
	meter
	decoder rolloutDecoder
}

// Parse implements Parser.
func (r *Rollout) Parse(line []byte) (Record, bool) { return r.parse(&r.decoder, line) }

// Transcript parses one of Claude Code's logs.
type Transcript struct {
	// USD is what the thread had cost, at list prices and with its subagents,
	// when Claude Code last left it. Each new figure is a new pointer.
	USD *float64

	meter
	decoder transcriptDecoder
}

// Parse implements Parser.
func (t *Transcript) Parse(line []byte) (Record, bool) {
	record, ok := t.parse(&t.decoder, line)
	if entries := t.decoder.entries; len(entries) > 0 && entries[0].kind == claimed {
		t.USD = entries[0].claim.usd
	}
	return record, ok
}
