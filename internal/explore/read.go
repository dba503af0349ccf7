package explore

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// Edge is a Link, seen from outside.
type Edge struct {
	From string `json:"from"`
	Link
}

func show(tx *store.Tx, by model.Actor, in recordRef) (One, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return One{}, err
	}
	r, err := find(tx, b, in.RecordID)
	if err != nil {
		return One{}, err
	}
	return One{r, records.All(tx, `WHERE record_id = $1 AND version < $2 ORDER BY version DESC LIMIT 200`, r.ID, r.Version), incoming(tx, r.ID)}, nil
}

func incoming(tx *store.Tx, id string) (edges []Edge) {
	e := Edge{Link: Link{To: id}}
	tx.Each(`SELECT from_id, relation FROM links WHERE to_id = $1 ORDER BY from_id, relation LIMIT 200`, []any{id}, []any{&e.From, &e.Relation}, func() { edges = append(edges, e) })
	return edges
}

// List is Records, latest first.
type List struct {
	Records []*Record `json:"records"`
	More    bool      `json:"more,omitempty"`   // a search found more
	Before  int64     `json:"before,omitempty"` // give this for the next page
}

type listInput struct {
	Kind     Kind   `json:"kind" enum:"question,hypothesis,experiment,finding" help:"only this kind"`
	Status   Status `json:"status" enum:"open,answered,planned,done,tentative,confirmed,refuted,withdrawn" help:"only this status"`
	Versions bool   `json:"versions" help:"also each earlier version, as a timeline"`
	Before   int64  `json:"before" help:"the last page's before"`
	Limit    *int64 `json:"limit" help:"most to show (default 50)"`
}

func list(tx *store.Tx, by model.Actor, in listInput) (List, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return List{}, err
	}
	return in.read(tx, b.Goal.ID, op.Size(in.Limit, 50)), nil
}

func (in listInput) read(tx *store.Tx, goalID string, limit int) (l List) {
	where, args := `WHERE goal_id = $1 AND seq < $2`, []any{goalID, cmp.Or(in.Before, math.MaxInt64), limit + 1}
	for _, filter := range [][2]string{{"kind", string(in.Kind)}, {"status", string(in.Status)}} {
		if filter[1] != "" {
			args = append(args, filter[1])
			where += fmt.Sprintf(" AND %s = $%d", filter[0], len(args))
		}
	}
	if !in.Versions {
		where += " AND latest = 1"
	}
	if l.Records = records.All(tx, where+` ORDER BY seq DESC LIMIT $3`, args...); len(l.Records) > limit {
		l.Records, l.Before = l.Records[:limit], l.Records[limit].Seq+1
	}
	return l
}

// Search finds the Records of which some version has all of a query's words, latest first.
func Search(tx *store.Tx, b *kernel.Board, query string, limit int) List {
	ids, more := shelf.First(b.Shelves(shelves).Find(query), limit)
	l := List{Records: []*Record{}, More: more}
	for _, id := range ids {
		l.Records = append(l.Records, Read(tx, id))
	}
	return l
}

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be there, in any case"`
	Limit *int64 `json:"limit" tool:"-" help:"most to show (default 10)"`
}

func search(tx *store.Tx, by model.Actor, in searchInput) (List, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return List{}, err
	}
	return Search(tx, b, in.Query, op.Size(in.Limit, 10)), nil
}

// Graph is the result of `explore graph`.
type Graph struct {
	Records []*Record `json:"records"`
	Edges   []Edge    `json:"edges"`
	Partial bool      `json:"partial,omitempty"`
	Mermaid string    `json:"mermaid"`
}

type graphInput struct {
	Limit *int64 `json:"limit" help:"how many of the latest records to start from (default 100)"`
}

// graph adds what the latest Records link to, so that none of their links hangs loose.
func graph(tx *store.Tx, by model.Actor, in graphInput) (Graph, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return Graph{}, err
	}
	latest := listInput{}.read(tx, b.Goal.ID, op.Size(in.Limit, 100))
	g, drawn := Graph{Records: latest.Records, Edges: []Edge{}, Partial: latest.Before != 0}, map[string]bool{}
	for _, r := range latest.Records {
		drawn[r.ID] = true
	}
	for _, r := range latest.Records {
		for _, link := range r.Links {
			if g.Edges = append(g.Edges, Edge{r.ID, link}); !drawn[link.To] {
				g.Records, drawn[link.To] = append(g.Records, Read(tx, link.To)), true
			}
		}
	}
	slices.Reverse(g.Records)
	g.Mermaid = g.mermaid()
	return g, nil
}

func (g Graph) mermaid() string {
	// Mermaid reads #NN; as that character, so none is taken for its syntax or for HTML.
	escape := strings.NewReplacer(`"`, "#34;", "#", "#35;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;", `\`, "#92;", "$", "#36;")
	var text strings.Builder
	text.WriteString("flowchart RL\n")
	for _, r := range g.Records {
		fmt.Fprintf(&text, "  r_%s[\"%s, %s, %s: %s\"]\n", r.ID, r.Kind, r.Status, escape.Replace(r.Origin()), escape.Replace(model.Clip(r.Title, 80)))
	}
	for _, e := range g.Edges {
		fmt.Fprintf(&text, "  r_%s -->|%s| r_%s\n", e.From, e.Relation.Words(), e.To)
	}
	return text.String()
}

// Words spells the Relation for people.
func (r Relation) Words() string { return strings.ReplaceAll(string(r), "_", " ") }
