package host

import (
	"cmp"
	"strings"
)

// Reply gathers the messages with which an agent answers. Its methods return
// what to pass on as Event.Text.
type Reply struct {
	begun     bool // whether any text has been passed on
	streaming bool // whether some of the current message has
	answers   []string
	kept      int // how many of those came before a steer
	last      string
}

// Begin starts a message. One that was left unfinished is no part of the answer.
func (r *Reply) Begin() { r.streaming = false }

// Add takes a piece of the current message.
func (r *Reply) Add(piece string) string {
	if piece == "" {
		return ""
	}
	if r.begun && !r.streaming {
		piece = "\n\n" + piece
	}
	r.begun, r.streaming = true, true
	return piece
}

// End takes the whole of the current message, which may have come in no pieces.
func (r *Reply) End(whole string) (text string) {
	if !r.streaming {
		text = r.Add(whole)
	}
	if r.streaming = false; whole != "" {
		r.answers, r.last = append(r.answers, whole), whole
	}
	return text
}

// Work notes a tool call, which shows that the words before it were only a remark.
func (r *Reply) Work() { r.answers = r.answers[:r.kept] }

// Answer is every finished message that led to no tool call, or else the last remark.
func (r *Reply) Answer() string { return cmp.Or(strings.Join(r.answers, "\n\n"), r.last) }
