package explore

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// What one Record can hold.
const (
	longestTitle = 500 // characters
	longestText  = 32_000
	mostLinks    = 64
)

// One is the result of an operation on a Record.
type One struct {
	Record   *Record   `json:"record"`
	Versions []*Record `json:"earlier_versions,omitempty"`
	Incoming []Edge    `json:"incoming,omitempty"`
}

// details are what both a new Record and a change can give.
type details struct {
	Status    Status   `json:"status" enum:"open,answered,planned,done,tentative,confirmed,refuted,withdrawn" help:"open or answered for a question, planned or done for an experiment, otherwise tentative, confirmed or refuted; or withdrawn"`
	Evidence  []string `json:"evidence" help:"where to see it: a file and line, a command, a Turn or a commit"`
	Supports  []string `json:"supports" ids:"true" help:"id of a record that it bears on in this way"`
	Refutes   []string `json:"refutes" ids:"true" help:"id of a record that it bears on in this way"`
	Answers   []string `json:"answers" ids:"true" help:"id of a record that it bears on in this way"`
	DependsOn []string `json:"depends_on" ids:"true" help:"id of a record that it bears on in this way"`
}

type addInput struct {
	Kind  Kind   `json:"kind" arg:"KIND" required:"true" enum:"question,hypothesis,experiment,finding" help:"question, hypothesis, experiment or finding"`
	Title string `json:"title" arg:"TITLE" required:"true" help:"the claim or the question, in a line"`
	Body  string `json:"body" help:"method, numbers and limits"`
	details
}

func add(tx *store.Tx, by model.Actor, in addInput) (One, error) {
	b, err := kernel.Open(tx, by)
	if err != nil {
		return One{}, err
	}
	r := &Record{Kind: in.Kind, Status: in.Kind.Statuses()[0], Title: in.Title, Body: in.Body}
	if err := in.apply(tx, b, r); err != nil {
		return One{}, err
	}
	Write(tx, b, r)
	return One{Record: r}, nil
}

type recordRef struct {
	RecordID string `json:"record_id" arg:"RECORD_ID" required:"true" help:"the record's id, or the start of it"`
}

type updateInput struct {
	recordRef
	Title *string `json:"title" help:"the claim or the question, in a line"`
	Body  *string `json:"body" help:"method, numbers and limits"`
	details
	Unlink    []string `json:"unlink" ids:"true" tool:"-" help:"id of a record that it no longer links to"`
	IfVersion *int64   `json:"if_version" tool:"-" help:"refuse unless this is still its latest version"`
}

func update(tx *store.Tx, by model.Actor, in updateInput) (One, error) {
	b, err := kernel.Open(tx, by)
	if err != nil {
		return One{}, err
	}
	old, err := find(tx, b, in.RecordID)
	switch {
	case err != nil:
		return One{}, err
	case old.Measured:
		return One{}, model.Errorf(model.Blocked, "Record %s is yomp's own measurement, which nobody can change.", old.ID).Then("Add a finding that supports or refutes it.")
	case in.IfVersion != nil && *in.IfVersion != old.Version:
		return One{}, model.Errorf(model.Stale, "Record %s is at version %d.", old.ID, old.Version).Then("Read it with %s, and try again.", b.Goal.Command("explore show %s", old.ID))
	}
	r := *old
	r.Title, r.Body, r.Evidence, r.Links = *cmp.Or(in.Title, &r.Title), *cmp.Or(in.Body, &r.Body), slices.Clone(r.Evidence), slices.Clone(r.Links)
	for _, prefix := range in.Unlink {
		other, err := find(tx, b, prefix)
		if err != nil {
			return One{}, err
		}
		r.Links = slices.DeleteFunc(r.Links, func(link Link) bool { return link.To == other.ID })
	}
	if err := in.apply(tx, b, &r); err != nil {
		return One{}, err
	}
	if !reflect.DeepEqual(&r, old) {
		Write(tx, b, &r)
	}
	return One{Record: &r}, nil
}

// apply adds to a Record's evidence and links, and checks the whole.
func (d details) apply(tx *store.Tx, b *kernel.Board, r *Record) error {
	var unmet model.Unmet
	if r.Status = cmp.Or(d.Status, r.Status); !slices.Contains(r.Kind.Statuses(), r.Status) {
		unmet.Add(model.Errorf(model.Invalid, "No %s can be %s.", r.Kind, r.Status).Then("Give one of %s.", strings.Trim(fmt.Sprint(r.Kind.Statuses()), "[]")))
	}
	for _, evidence := range d.Evidence {
		if evidence = strings.TrimSpace(evidence); evidence != "" && !slices.Contains(r.Evidence, evidence) {
			r.Evidence = append(r.Evidence, evidence)
		}
	}
	for i, prefixes := range [][]string{d.Supports, d.Refutes, d.Answers, d.DependsOn} {
		for _, prefix := range prefixes[:min(len(prefixes), mostLinks+1)] {
			unmet.Add(link(tx, b, r, []Relation{Supports, Refutes, Answers, DependsOn}[i], prefix))
		}
	}
	switch title := len([]rune(strings.TrimSpace(r.Title))); {
	case title == 0 || title > longestTitle:
		unmet.Add(model.Errorf(model.Invalid, "A title takes from 1 to %d characters.", longestTitle).Then("Put the rest in the body."))
	case len(r.Body)+len(strings.Join(r.Evidence, "")) > longestText || len(r.Links) > mostLinks:
		unmet.Add(model.Errorf(model.Invalid, "A record holds up to 32,000 bytes and %d links.", mostLinks).Then("Split it, or give a file as its evidence."))
	}
	return unmet.Err()
}

func link(tx *store.Tx, b *kernel.Board, r *Record, relation Relation, prefix string) error {
	other, err := find(tx, b, prefix)
	switch {
	case err != nil:
		return err
	case other.ID == r.ID:
		return model.Errorf(model.Invalid, "Record %s cannot link to itself.", r.ID).Then("Name another.")
	case relation == Answers && other.Kind != Question:
		return model.Errorf(model.Invalid, "Record %s is no question, so nothing answers it.", other.ID).Then("Use supports or refutes.")
	case !slices.Contains(r.Links, Link{relation, other.ID}):
		r.Links = append(r.Links, Link{relation, other.ID})
	}
	return nil
}
