package cli

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/explore"
	"yomp/internal/model"
)

// explored shows a result of the operations on a Goal's record, and reports whether it is one.
func (p *page) explored(result any) bool {
	switch value := result.(type) {
	case *explore.One:
		p.record(value)
	case *explore.List:
		for _, r := range value.Records {
			p.recordLine(r)
		}
		switch {
		case value.More:
			p.line("There are more; raise --limit to see them.")
		case value.Before != 0:
			p.line("There is more: add --before %d.", value.Before)
		case len(value.Records) == 0:
			p.line("There is no such record.")
		}
	case *explore.Comparison:
		p.WriteString(cmp.Or(value.Patch, "They are the same.\n"))
	case *explore.Graph:
		if p.WriteString(value.Mermaid); value.Partial {
			p.line("  %%%% There are earlier records; raise --limit to see them.")
		}
	default:
		return false
	}
	return true
}

func (p *page) recordLine(r *explore.Record) {
	p.line("%s  v%-2d %-10s  %-9s  %-10s  %s", r.ID, r.Version, r.Kind, r.Status, r.Origin(), model.Clip(r.Title, 100))
}

func (p *page) record(one *explore.One) {
	r := one.Record
	p.row("Record", fmt.Sprintf("%s (%s %s, version %d)\n%s", r.ID, r.Status, r.Kind, r.Version, r.Title))
	p.row("Body", r.Body)
	p.row("Evidence", strings.Join(r.Evidence, "\n"))
	p.row("Commit", r.Commit)
	by := r.Author
	if r.Measured {
		by += ", from its own measurement"
	}
	p.row("By", joined(by, r.At.String(), strings.TrimSuffix("Turn "+r.TurnID, "Turn ")))
	for _, link := range r.Links {
		p.row("Link", "it "+link.Relation.Words()+" "+link.To)
	}
	for _, e := range one.Incoming {
		p.row("Link", e.From+" "+e.Relation.Words()+" it")
	}
	for _, old := range one.Versions {
		p.row("Earlier", fmt.Sprintf("version %d, %s, by %s: %s", old.Version, old.Status, old.Author, model.Clip(old.Title, 80)))
	}
}
