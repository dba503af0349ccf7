package capture

import (
	"encoding/json"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"yomp/internal/model"
	"yomp/internal/op"
)

// HostPage is a page size that every host passes on whole. Codex cuts output at
// 40,000 bytes, and its scripts print a tool's result both as text and as structure.
const HostPage = 16_000

// Page is the result of `context read`.
type Page struct {
	Context    Ref    `json:"context"`
	Parts      []Part `json:"parts"`
	NextOffset int    `json:"next_offset,omitempty"`
	Next       string `json:"next,omitempty"` // the command for the next page
}

// Part is one selected value, a fragment of one that spans pages, or an entry of an index.
type Part struct {
	Pointer  string          `json:"pointer"`
	Type     string          `json:"type"`
	Bytes    int             `json:"bytes"` // of a string's text, or else of the value's JSON
	Value    json.RawMessage `json:"value,omitempty"`
	Fragment string          `json:"fragment,omitempty"`
	Offset   int             `json:"offset,omitempty"` // of the fragment

	text string
}

func (p Page) String() string {
	var text strings.Builder
	for _, part := range p.Parts {
		switch {
		case part.Value == nil && part.Fragment == "":
			fmt.Fprintf(&text, "%s  %s, %s\n", part.Pointer, part.Type, model.Plural(part.Bytes, "byte"))
		case part.Offset > 0:
			fmt.Fprintf(&text, "--- %s, continued\n%s\n\n", part.Pointer, part.text)
		case strings.HasPrefix(part.Pointer, "/brief/"): // it has a heading of its own
			fmt.Fprintf(&text, "%s\n\n", part.text)
		default:
			fmt.Fprintf(&text, "--- %s\n%s\n\n", part.Pointer, part.text)
		}
	}
	if p.Next != "" {
		text.WriteString("There is more: " + p.Next)
	}
	return strings.TrimRight(text.String(), "\n") + "\n"
}

// size is the most that the page prints, in either format.
func (p Page) size() int {
	return max(len(op.JSON(op.Result{Value: p}, nil))+1, len(op.Escape(p.String())))
}

// reading lays parts end to end, so that one offset marks a place in any of them.
type reading struct {
	ref     Ref
	parts   []Part
	command string // lacks only the offset
}

// span gives even an entry of an index, or an empty text, a place of its own.
func (p Part) span() int { return max(len(p.text), 1) }

func (r reading) length() (total int) {
	for _, part := range r.parts {
		total += part.span()
	}
	return total
}

// between is the page from one offset up to the last whole character before another.
func (r reading) between(from, to int) Page {
	page, start := Page{Context: r.ref, Parts: []Part{}}, 0
	for _, part := range r.parts {
		span := part.span()
		first, last := max(from-start, 0), min(to-start, span)
		for 0 < last && last < len(part.text) && !utf8.RuneStart(part.text[last]) {
			last, to = last-1, to-1
		}
		if start += span; first >= last {
			continue
		}
		if last-first < span {
			part.text = part.text[first:last]
			part.Value, part.Fragment, part.Offset = nil, part.text, first
		}
		page.Parts = append(page.Parts, part)
	}
	if to < start {
		page.NextOffset, page.Next = to, fmt.Sprint(r.command, " --offset ", to)
	}
	return page
}

// page is the longest that starts at an offset and prints within a limit.
func (r reading) page(from, limit int) (Page, error) {
	left := r.length() - from
	rest := r.between(from, from+min(left, limit))
	if left < 0 || left == 0 && from > 0 || len(rest.Parts) > 0 && rest.Parts[0].Fragment != "" && !utf8.RuneStart(rest.Parts[0].Fragment[0]) {
		return Page{}, model.Errorf(model.Invalid, "No page starts at offset %d.", from).Then("Use the command that the last page gave, or leave out --offset.")
	}
	if rest.size() <= limit {
		return rest, nil
	}
	fits := sort.Search(min(left, limit), func(n int) bool { return r.between(from, from+n+1).size() > limit })
	if page := r.between(from, from+fits); len(page.Parts) > 0 {
		return page, nil
	}
	return Page{}, model.Errorf(model.Invalid, "A page of %s has no room beside its framing.", model.Plural(limit, "byte")).
		Then("Give --max-page-output-bytes %d or more.", r.between(from, from+utf8.UTFMax).size())
}
