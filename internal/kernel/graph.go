package kernel

import (
	"slices"

	"yomp/internal/model"
)

// Graph is the result of `todo graph`.
type Graph struct {
	Todos   []*model.Todo `json:"todos"`
	Edges   []Edge        `json:"edges"`
	Partial bool          `json:"partial"` // it links to further Todos
}

// Edge says that one Todo comes before another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type graphInput struct {
	TodoID string `json:"todo_id" help:"start from this Todo"`
	page
}

// graph spreads out from the head of the queue along dependencies, in both directions.
func (b *Board) graph(in graphInput) (Graph, error) {
	seeds := slices.Concat(b.List(model.Running, shortList), b.List(model.Open, shortList), b.List(model.Waiting, shortList), b.List(model.Done, shortList))
	if in.TodoID != "" {
		todo, err := b.FindTodo(in.TodoID)
		if err != nil {
			return Graph{}, err
		}
		seeds = []*model.Todo{todo}
	}
	g, most := Graph{Todos: []*model.Todo{}, Edges: []Edge{}}, min(in.size(), 1000)
	var ids []string
	admit := func(id string) bool {
		if !slices.Contains(ids, id) && len(ids) < most {
			ids = append(ids, id)
		}
		return slices.Contains(ids, id)
	}
	next := 0
	for _, seed := range seeds {
		if len(b.edges(seed.ID, 1)) > 0 && !admit(seed.ID) {
			g.Partial = true
		}
		for ; next < len(ids); next++ {
			for _, edge := range b.edges(ids[next], most+1) {
				if !admit(edge.From) || !admit(edge.To) {
					g.Partial = true
				} else if !slices.Contains(g.Edges, edge) {
					g.Edges = append(g.Edges, edge)
				}
			}
		}
	}
	for _, id := range ids {
		g.Todos = append(g.Todos, b.Todo(id).Head())
	}
	return g, nil
}

func (b *Board) edges(todoID string, limit int) (all []Edge) {
	var edge Edge
	for _, column := range []string{"todo_id", "on_id"} {
		b.tx.Each(`SELECT on_id, todo_id FROM waits WHERE `+column+` = $1 AND kind IN ('todo', 'child') LIMIT $2`,
			[]any{todoID, limit}, []any{&edge.From, &edge.To}, func() { all = append(all, edge) })
	}
	return all
}
