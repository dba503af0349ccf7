package kernel

import (
	"slices"

	"yomp/internal/model"
	"yomp/internal/shelf"
)

// Shelves hold the searchable text of one kind of the Goal's things.
func (b *Board) Shelves(kind string) *shelf.Stack {
	if b.shelves == nil {
		b.shelves = map[string]*shelf.Stack{}
	}
	if b.shelves[kind] == nil {
		b.shelves[kind] = shelf.Open(b.tx, b.Goal.ID+"/"+kind)
	}
	return b.shelves[kind]
}

// shelve makes a new Todo's text findable.
func (b *Board) shelve(todo *model.Todo) {
	todo.Shelf = b.Shelves("todos").Add(todo.ID, todo.Title+" "+todo.Body)
}

// reshelve follows a change to its text.
func (b *Board) reshelve(todo *model.Todo) {
	b.Shelves("todos").Replace(todo.Shelf, todo.ID, todo.Title+" "+todo.Body)
}

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be in the title or body, in any case"`
	window
}

func (b *Board) searchTodos(in searchInput) (TodoList, error) {
	ids := slices.Collect(b.Shelves("todos").Find(in.Query))
	slices.Reverse(ids)
	list := &Listing{Todos: []*model.Todo{}, Matched: int64(len(ids))}
	ids = ids[min(in.Offset, list.Matched):]
	for _, id := range ids[:min(len(ids), in.size())] {
		list.Todos = append(list.Todos, b.listed(b.Todo(id)))
	}
	list.Omitted = list.Matched - int64(len(list.Todos))
	return TodoList{Listing: list}, nil
}
