package explore

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Text is all of a version, as it was written.
func (r *Record) Text() string {
	var text strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%s: %s\n", name, value)
		}
	}
	field("Title", r.Title)
	field("Status", string(r.Status)+" "+string(r.Kind))
	field("Commit", r.Commit)
	for _, link := range r.Links {
		field("Link", link.Relation.Words()+" "+link.To)
	}
	for _, evidence := range r.Evidence {
		field("Evidence", evidence)
	}
	if field("Written", fmt.Sprintf("by %s at %s", r.Author, r.At)); r.Body != "" {
		text.WriteString("\n" + r.Body + "\n")
	}
	return text.String()
}

// Comparison is the result of `explore compare`.
type Comparison struct {
	From  *Record `json:"from"`
	To    *Record `json:"to"`
	Patch string  `json:"patch"`
}

type compareInput struct {
	recordRef
	From int64 `json:"from" help:"a version (default: the one before the other)"`
	To   int64 `json:"to" help:"another (default: the latest)"`
}

func compare(tx *store.Tx, by model.Actor, in compareInput) (c Comparison, err error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return c, err
	}
	r, err := find(tx, b, in.RecordID)
	if err != nil {
		return c, err
	}
	to := cmp.Or(in.To, r.Version)
	from := cmp.Or(in.From, max(to-1, 1))
	if max(from, to) > r.Version {
		return c, model.Errorf(model.NotFound, "Record %s has no version %d.", r.ID, max(from, to)).Then("Its latest is %d.", r.Version)
	}
	c.From, c.To = records.Must(tx, `WHERE record_id = $1 AND version = $2`, r.ID, from), records.Must(tx, `WHERE record_id = $1 AND version = $2`, r.ID, to)
	c.Patch = string(diff.Diff(fmt.Sprint("version ", from), []byte(c.From.Text()), fmt.Sprint("version ", to), []byte(c.To.Text())))
	return c, nil
}
