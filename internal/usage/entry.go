package usage

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"yomp/internal/model"
)

// entry is one thing that a line says, in terms common to all hosts.
type entry struct {
	Record
	kind    kind
	verdict verdict
	line    int32 // within the piece of the log that was read
	text    string
	claim   *claim
	running model.Tokens
}

type kind uint8

const (
	billed    kind = iota // a response: the Record
	counted               // a running total, where responses have no record; Tokens is the last response's
	itemized              // from here on, running totals only repeat the records
	opened                // the log of Thread; ID is its own id, and text is set for a subagent
	modelled              // later responses are Model's
	called                // tool call ID, with its verdict
	returned              // that call's result; text is the brief in it, if any
	finished              // that result was the receipt of a Turn
	prompted              // a prompt, whose id is ID if the host gives one
	briefed               // a prompt or a hook gave the brief that text refers to
	launched              // so did a runner, for this prompt alone
	spawned               // subagent text started
	compacted             // compaction ID
	claimed               // the host's own total for Thread
	damaged               // text says how
)

// decoder turns lines into entries. It can start at any line, so cores can share one log:
// what it remembers only saves work.
type decoder interface {
	decode(line []byte)
	// whole says from a long line's head whether all of it is needed.
	whole(head []byte) bool
	taken() *notes
}

// notes is what decoders have in common.
type notes struct {
	entries []entry
	line    int32
	// detailed is set for a scan. Otherwise only costs are of interest.
	detailed      bool
	thread, model string
	quiet         []string // calls under way whose results cannot be from yomp
	judge         judge
	cursor        cursor
}

func (n *notes) taken() *notes { return n }

func (n *notes) add(e entry) {
	e.line = n.line
	n.entries = append(n.entries, e)
}

func (n *notes) damage(how string) { n.add(entry{kind: damaged, text: how}) }

// unknown takes a line that shows no type. If it is broken, it may have been a response.
func (n *notes) unknown(line []byte) {
	if len(bytes.TrimSpace(line)) > 0 && !json.Valid(line) {
		n.damage(notJSON)
	}
}

// response is what a line says of one. Its text may lie in the line.
type response struct {
	timestamp, thread, model []byte
	tokens                   model.Tokens
	counted                  bool
	calls                    []toolCall
}

type toolCall struct{ id, name, arguments []byte }

// bill notes a response, and the calls that it made.
func (n *notes) bill(id string, r *response) {
	if !r.counted {
		n.damage("it has no token counts")
		return
	}
	var at time.Time
	_ = at.UnmarshalText(r.timestamp) // the cost is known even if the day is not
	n.add(entry{Record: Record{id, at, kept(&n.thread, r.thread), kept(&n.model, r.model), r.tokens}})
	for _, c := range r.calls {
		if n.detailed {
			n.call(string(c.id), n.judge.tool(string(c.name), c.arguments))
		}
	}
}

// kept copies text out of its line, unless it is the same as last time.
func kept(last *string, text []byte) string {
	if *last != string(text) {
		*last = string(text)
	}
	return *last
}

func (n *notes) call(id string, v verdict) {
	if v == other {
		n.quiet = append(n.quiet[max(len(n.quiet)-32, 0):], id)
	}
	n.add(entry{kind: called, Record: Record{ID: id}, verdict: v})
}

func (n *notes) quietAt(id []byte) int {
	return slices.IndexFunc(n.quiet, func(quiet string) bool { return quiet == string(id) })
}

// result notes a call's return. Results are the bulk of a log, so only those that could be yomp's are searched.
func (n *notes) result(id, line []byte) {
	if i := n.quietAt(id); i >= 0 {
		n.add(entry{kind: returned, Record: Record{ID: n.quiet[i]}})
		n.quiet = slices.Delete(n.quiet, i, i+1)
		return
	}
	e := entry{kind: returned, Record: Record{ID: string(id)}}
	if e.text, _ = briefIn(line); e.text == "" && isReceipt(line) {
		e.kind = finished
	}
	n.add(e)
}

// message notes the brief in a prompt, or in what a hook added.
func (n *notes) message(line []byte) {
	if ref, managed := briefIn(line); managed {
		n.add(entry{kind: launched, text: ref})
	} else if ref != "" {
		n.add(entry{kind: briefed, text: ref})
	}
}
