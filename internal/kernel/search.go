package kernel

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"yomp/internal/model"
	"yomp/internal/store"
)

// shelf holds the folded text of consecutive Todos, a line each, after the Todo's id.
// A search reads a few hundred of these where it would read 100,000 rows, and it
// finds any part of a word, in any script, on either database.
type shelf struct {
	number int64
	lines  []byte
}

// fullShelf keeps what one new Todo rewrites to a page or two.
const fullShelf = 6000

// Fold is text as a search compares it.
func Fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
		text = norm.NFC.String(cases.Fold().String(norm.NFKC.String(strings.ToValidUTF8(text, ""))))
	}
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, "\x00", ""))), " ")
}

// Patterns are a query's words, each for `folded LIKE $1 ESCAPE '!'`.
func Patterns(query string) (patterns []string) {
	for word := range strings.FieldsSeq(Fold(query)) {
		patterns = append(patterns, "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word)+"%")
	}
	return patterns[:min(len(patterns), 32)]
}

// shelve makes a new Todo's text findable.
func (b *Board) shelve(todo *model.Todo) {
	if b.shelf == nil {
		b.shelf = new(shelf)
		b.tx.Each(`SELECT number, lines FROM shelves WHERE goal_id = $1 ORDER BY number DESC LIMIT 1`, []any{b.Goal.ID}, []any{&b.shelf.number, &b.shelf.lines}, func() {})
		b.tx.BeforeCommit(func() { b.putShelf(b.shelf) })
	}
	if len(b.shelf.lines) > fullShelf {
		b.putShelf(b.shelf)
		b.shelf = &shelf{number: b.shelf.number + 1}
	}
	todo.Shelf, b.shelf.lines = b.shelf.number, append(b.shelf.lines, shelfLine(todo)...)
}

// reshelve replaces the line of a Todo whose text has changed.
func (b *Board) reshelve(todo *model.Todo) {
	s := b.shelf
	if s == nil || s.number != todo.Shelf {
		s = &shelf{todo.Shelf, store.Value[[]byte](b.tx, `SELECT lines FROM shelves WHERE goal_id = $1 AND number = $2`, b.Goal.ID, todo.Shelf)}
	}
	var lines []byte
	for line := range strings.Lines(string(s.lines)) {
		if strings.HasPrefix(line, todo.ID+" ") {
			line = shelfLine(todo)
		}
		lines = append(lines, line...)
	}
	s.lines = lines
	b.putShelf(s)
}

func shelfLine(todo *model.Todo) string { return todo.ID + " " + Fold(todo.Title+" "+todo.Body) + "\n" }

func (b *Board) putShelf(s *shelf) {
	b.tx.Exec(`INSERT INTO shelves (goal_id, number, lines) VALUES ($1, $2, $3)
		ON CONFLICT (goal_id, number) DO UPDATE SET lines = excluded.lines`, b.Goal.ID, s.number, string(s.lines))
}

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be in the title or body, in any case"`
	window
}

func (b *Board) searchTodos(in searchInput) (TodoList, error) {
	words, list := strings.Fields(Fold(in.Query)), &Listing{Todos: []*model.Todo{}}
	lacks := func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var ids []string
	var lines string
	b.tx.Each(`SELECT lines FROM shelves WHERE goal_id = $1 ORDER BY number`, []any{b.Goal.ID}, []any{&lines}, func() {
		if lacks(lines) {
			return
		}
		for line := range strings.Lines(lines) {
			if id, text, _ := strings.Cut(line, " "); !lacks(text) {
				if list.Matched++; list.Matched > in.Offset && len(ids) < in.size() {
					ids = append(ids, id)
				}
			}
		}
	})
	for _, id := range ids {
		list.Todos = append(list.Todos, b.listed(b.Todo(id)))
	}
	list.Omitted = list.Matched - int64(len(list.Todos))
	return TodoList{Listing: list}, nil
}
