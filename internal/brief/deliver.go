package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/capture"
	"yomp/internal/model"
)

// longest is the most that a lean brief takes. Hosts cut a hook's or a tool's output not far above it.
const longest = 7900

// Brief is one brief, and the capture that holds it.
type Brief struct {
	Ref      capture.Ref
	Sections []Section

	tools bool
}

// Whole is every section, however long.
func (b Brief) Whole() string { return b.join(b.Sections, "") }

// Lean leaves out what the reader still has from an earlier brief, if that saves
// bytes, and refers to any section that does not fit. The zero Brief is none.
func (b Brief) Lean(earlier Brief) string {
	whole, changed, kept := b.fit(b.Sections, ""), slices.Clone(b.Sections), []string(nil)
	for _, s := range b.Sections {
		if slices.Equal(b.headed(s), earlier.headed(s)) && len(b.headed(s)) == 1 {
			changed, kept = slices.DeleteFunc(changed, func(c Section) bool { return c == s }), append(kept, s.heading())
		}
	}
	if len(kept) == 0 {
		return whole
	}
	if delta := b.fit(changed, "Of your last brief, only these sections still hold: "+strings.Join(kept, "; ")+".\n"); len(delta) < len(whole) {
		return delta
	}
	return whole
}

// headed lists the texts under a section's heading. A reader could not tell two of them apart by name.
func (b Brief) headed(like Section) (texts []string) {
	for _, s := range b.Sections {
		if s.heading() == like.heading() {
			texts = append(texts, s.Text)
		}
	}
	return texts
}

// fit starts from a reference to each section, and spells out all that it can: requirements first, and short ones first.
func (b Brief) fit(sections []Section, note string) string {
	shown := make([]Section, len(sections))
	order := make([]int, len(sections))
	for i, s := range sections {
		if shown[i], order[i] = b.refer(s), i; len(s.Text) <= len(shown[i].Text) {
			shown[i] = s
		}
	}
	cost := func(i int) int {
		if sections[i].Evidence {
			return longest + len(sections[i].Text)
		}
		return len(sections[i].Text)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(cost(i), cost(j)) })
	room := longest - len(b.join(shown, note))
	for _, i := range order {
		if more := len(sections[i].Text) - len(shown[i].Text); more <= room {
			shown[i], room = sections[i], room-more
		}
	}
	return b.join(shown, note)
}

// paged ends a command whose output a host might cut.
var paged = fmt.Sprint(" --max-page-output-bytes ", capture.HostPage)

// refer stands in for a section.
func (b Brief) refer(s Section) Section {
	advice := "Read all of it before you work"
	if s.Evidence {
		advice = "If you need it"
	}
	read := "yomp context read %s --select /brief/%d" + paged
	if b.tools {
		read = `yomp's tool context_read (ref: %s, select: ["/brief/%d"])`
	}
	return Section{Text: fmt.Sprintf("## %s\nThis is too long to send (%s). %s: "+read,
		s.heading(), model.Plural(len(s.Text), "byte"), advice, b.Ref.Short(), slices.Index(b.Sections, s))}
}

func (b Brief) join(sections []Section, note string) string {
	var text strings.Builder
	for _, s := range sections {
		text.WriteString(s.Text + "\n\n")
	}
	if b.tools {
		return text.String() + note + "Uncut evidence: yomp's tool context_read (ref: " + b.Ref.Short() + ", list: true)"
	}
	command, size := "yomp context read "+b.Ref.Short(), 0
	for _, s := range b.Sections {
		size += len(s.Text)
	}
	if size > capture.HostPage {
		command += paged
	}
	return text.String() + note + "This brief in full: " + command + " (--list for its evidence)"
}
