// Package explore keeps what a Goal has asked, tried and found, with every version. It launches and grants nothing.
package explore

import (
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Kind is what a Record is.
type Kind string

// The kinds.
const (
	Question   Kind = "question"
	Hypothesis Kind = "hypothesis"
	Experiment Kind = "experiment"
	Finding    Kind = "finding"
)

// Status is where a Record stands.
type Status string

// The statuses. A Record of any kind can also be withdrawn.
const (
	Open      Status = "open"
	Answered  Status = "answered"
	Planned   Status = "planned"
	Done      Status = "done"
	Tentative Status = "tentative"
	Confirmed Status = "confirmed"
	Refuted   Status = "refuted"
	Withdrawn Status = "withdrawn"
)

// Statuses are those that a kind can have, the usual one first.
func (k Kind) Statuses() []Status {
	switch k {
	case Question:
		return []Status{Open, Answered, Withdrawn}
	case Experiment:
		return []Status{Planned, Done, Withdrawn}
	}
	return []Status{Tentative, Confirmed, Refuted, Withdrawn}
}

// Relation is how one Record bears on another.
type Relation string

// The relations.
const (
	Supports  Relation = "supports"
	Refutes   Relation = "refutes"
	Answers   Relation = "answers"
	DependsOn Relation = "depends_on"
)

// Link leads from the Record that holds it.
type Link struct {
	Relation Relation `json:"relation"`
	To       string   `json:"to"`
}

// Record is one version of a question, a hypothesis, an experiment or a finding.
type Record struct {
	ID       string   `json:"record_id" db:"record_id"`
	GoalID   string   `json:"-" db:"goal_id"`
	Version  int64    `json:"version" db:"version"`
	Kind     Kind     `json:"kind" db:"kind"`
	Status   Status   `json:"status" db:"status"`
	Title    string   `json:"title" db:"title"`
	Body     string   `json:"body,omitempty" db:"body"`
	Evidence []string `json:"evidence,omitempty" db:"evidence"`
	Links    []Link   `json:"links,omitempty" db:"links"`
	Commit   string   `json:"commit,omitempty" db:"work_commit"`
	// Measured says that yomp wrote it from its own measurement. Any other is somebody's word.
	Measured bool `json:"measured,omitempty" db:"measured"`

	// Who wrote this version, and where.
	Author string     `json:"author" db:"author"`
	TurnID string     `json:"turn_id,omitempty" db:"turn_id"`
	TodoID string     `json:"todo_id,omitempty" db:"todo_id"`
	At     model.Time `json:"at" db:"at"`
	Seq    int64      `json:"seq" db:"seq"`
	Latest bool       `json:"-" db:"latest"`
}

// Origin tells yomp's own measurement from somebody's word.
func (r *Record) Origin() string {
	if r.Measured {
		return "measured"
	}
	return "by " + r.Author
}

var records = store.Table[Record]{Name: "records"}

// shelves is the kind of the Goal's shelves that Records are on. Each version has a line.
const shelves = "explore"

// Write stores a new Record or, if it has a version, the next one. It belongs to the Board's caller and Turn.
func Write(tx *store.Tx, b *kernel.Board, r *Record) {
	change := "explore.updated"
	if r.Version == 0 {
		change, r.ID = "explore.added", model.NewID()
	}
	r.Author, r.TurnID, r.TodoID, r.At = b.Caller(), model.Known(b.Turn).ID, model.Known(b.Turn).TodoID, tx.Now
	if r.Measured {
		r.Author = string(model.ByYomp)
	}
	if r.Version == 0 {
		r.Version = 1
		b.Tell(change, r.ID, r.Title)
	} else {
		b.Revise(change, r.ID, &r.Version)
	}
	r.Seq = b.Goal.Seq
	insert(tx, b, r)
}

func insert(tx *store.Tx, b *kernel.Board, r *Record) {
	if r.Version > 1 {
		for _, link := range Read(tx, r.ID).Links {
			tx.Exec(`DELETE FROM links WHERE to_id = $1 AND from_id = $2`, link.To, r.ID)
		}
		tx.Exec(`UPDATE records SET latest = 0 WHERE record_id = $1 AND version = $2`, r.ID, r.Version-1)
	}
	r.GoalID, r.Latest = b.Goal.ID, true
	records.Insert(tx, r)
	for _, link := range r.Links {
		tx.Exec(`INSERT INTO links (to_id, from_id, relation) VALUES ($1, $2, $3)`, link.To, r.ID, link.Relation)
	}
	b.Shelves(shelves).Add(r.ID, strings.Join(slices.Concat([]string{r.Title, r.Body, r.Commit}, r.Evidence), " "))
}

// Read is the latest version of a Record, by its whole id.
func Read(tx *store.Tx, id string) *Record {
	return records.Must(tx, `WHERE record_id = $1 ORDER BY version DESC`, id)
}

// find completes the id of one of the Goal's Records.
func find(tx *store.Tx, b *kernel.Board, prefix string) (*Record, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	// The expressions keep SQLite to the primary key.
	found := records.All(tx, `WHERE record_id >= $1 AND record_id < $2 AND latest + 0 = 1 AND goal_id || '' = $3 LIMIT 2`, prefix, prefix+"~", b.Goal.ID)
	if len(found) != 1 || prefix == "" {
		return nil, model.Errorf(model.NotFound, "There is no one record %q.", model.Clip(prefix, 40)).Then("See %s, and give more of the id.", b.Goal.Command("explore list"))
	}
	return found[0], nil
}

// Versions lists versions in the order of their writing, from after a seq. It is the whole history, a page at a time.
func Versions(tx *store.Tx, goalID string, after int64, limit int) []*Record {
	return records.All(tx, `WHERE goal_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`, goalID, after, limit)
}

// Adopt copies another Goal's history, as Versions gave it, under new ids. Its authors and times stay.
func Adopt(tx *store.Tx, b *kernel.Board, versions []*Record) {
	ids := map[string]string{}
	renamed := func(id string) string {
		if ids[id] == "" {
			ids[id] = model.NewID()
		}
		return ids[id]
	}
	for _, old := range versions {
		r := *old
		r.ID, r.TurnID, r.TodoID, r.Links = renamed(r.ID), "", "", nil
		for _, link := range old.Links {
			r.Links = append(r.Links, Link{link.Relation, renamed(link.To)})
		}
		b.Tell("explore.copied", r.ID, r.Title)
		r.Seq = b.Goal.Seq
		insert(tx, b, &r)
	}
}
