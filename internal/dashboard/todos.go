package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"yomp/internal/delegation"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/view"
)

const (
	pageSize   = 50
	columnSize = 15
)

type todosPage struct {
	Columns        []column // for the board
	Todos          []*model.Todo
	Matched        int64
	First, Last    int64
	Previous, Next string
}

type column struct {
	Status model.TodoStatus
	*kernel.Listing
}

func todoList(v *visit) error {
	var page todosPage
	query := strings.TrimSpace(v.Query("q"))
	if query == "" && v.Query("view") != "list" {
		for _, status := range []model.TodoStatus{model.Waiting, model.Open, model.Running, model.Done} {
			list, err := read[kernel.TodoList](v, "todo list", "status", string(status), "limit", strconv.Itoa(columnSize))
			if err != nil {
				return err
			}
			v.Goal.markOrphanTodos(list.Todos...)
			page.Columns = append(page.Columns, column{status, list.Listing})
		}
		return v.draw("todos", v.t("Todos"), page)
	}
	number, _ := strconv.ParseInt(v.Query("page"), 10, 32)
	number = max(number, 1)
	name, skipped := "todo list", (number-1)*pageSize
	if query != "" {
		name = "todo search"
	}
	list, err := read[kernel.TodoList](v, name, "query", query, "status", v.Query("status"), "limit", strconv.Itoa(pageSize), "offset", strconv.FormatInt(skipped, 10))
	if err != nil {
		return err
	}
	v.Goal.markOrphanTodos(list.Todos...)
	page = todosPage{Todos: list.Todos, Matched: list.Matched, First: skipped + 1, Last: skipped + int64(len(list.Todos))}
	if number > 1 {
		page.Previous = v.with("page", strconv.FormatInt(min(number-1, list.Matched/pageSize+1), 10))
	}
	if page.Last < list.Matched {
		page.Next = v.with("page", strconv.FormatInt(number+1, 10))
	}
	return v.draw("todos", v.t("Todos"), page)
}

// with is the page's own address with one parameter changed.
func (v *visit) with(name, value string) string {
	query := v.r.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}

func ids(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func newTodo(v *visit) error {
	if v.Form.Get("do") == "save" {
		input := v.given("title", "body", "priority", "check", "assignee")
		input["after"], input["write_scope"] = ids(v.Form.Get("after")), lines(v.Form.Get("write_scope"))
		if added, _ := act[kernel.Added](v, "todo add", input); added != nil {
			return v.redirect(v.Goal.URL + "/todos/" + added.Todo.ID)
		}
	}
	return v.draw("edit", v.t("New Todo"), (*model.Todo)(nil))
}

type todoDetail struct {
	*kernel.TodoList
	Graph   graph
	Turns   []*model.Turn
	Result  *view.Result
	Request *model.Request
	Diff    *diff
}

func todoPage(v *visit) error {
	id, do := v.r.PathValue("id"), v.Form.Get("do")
	if name := map[string]string{"save": "todo update", "drop": "todo drop", "close": "todo close"}[do]; name != "" {
		input := v.edits()
		input.Set("todo_id", id)
		if changed, _ := act[kernel.OneTodo](v, name, input); changed != nil {
			return v.redirect(v.Path())
		}
	}
	one, err := read[kernel.TodoList](v, "todo list", "todo_id", id)
	if err != nil {
		return err
	}
	todo := one.Todo
	if v.Query("edit") != "" {
		if do == "" {
			v.Form = draftOf(todo)
		}
		return v.draw("edit", v.t("Edit Todo"), todo)
	}
	history, errHistory := read[kernel.History](v, "history", "todo_id", id, "limit", "20")
	links, errLinks := read[kernel.Graph](v, "todo graph", "todo_id", id, "limit", "15")
	results, errResults := read[view.Results](v, "results", "todo_id", id)
	if err := cmp.Or(errHistory, errLinks, errResults); err != nil {
		return err
	}
	slices.Reverse(history.Turns)
	v.Goal.markOrphans(history.Turns)
	v.Goal.markOrphanTodos(todo)
	page := todoDetail{TodoList: one, Graph: v.Goal.layOut(links), Turns: history.Turns}
	if todo.Kind == model.KindRequest {
		asked, err := read[delegation.One](v, "delegation read", "request_id", todo.ID)
		if err != nil {
			return err
		}
		page.Request = asked.Request
	} else if len(results.Results) > 0 {
		page.Result = &results.Results[0]
		page.Diff = showDiff(page.Result.Diff, v.Path()+"/patch")
	}
	return v.draw("todo", model.Clip(todo.Title, 60), page)
}

// draftOf fills the form, and keeps each value again under was.
func draftOf(todo *model.Todo) url.Values {
	form := url.Values{}
	for name, value := range map[string]string{
		"title": todo.Title, "body": todo.Body, "priority": string(todo.Priority), "check": todo.Check, "assignee": todo.Assignee,
		"after": strings.Join(todo.After, " "), "write_scope": strings.Join(todo.WriteScopes, "\n"),
	} {
		form[name], form["was."+name] = []string{value}, []string{value}
	}
	return form
}

// edits are the fields that the person changed, so that what others changed meanwhile stays.
func (v *visit) edits() url.Values {
	input := url.Values{}
	for _, name := range []string{"title", "body", "priority", "check", "assignee", "after", "write_scope"} {
		switch now, was := v.Form.Get(name), v.Form.Get("was."+name); {
		case now == was:
		case name == "after":
			input["after"], input["not_after"] = without(ids(now), ids(was)), without(ids(was), ids(now))
		case name == "write_scope":
			input[name] = append(lines(now), "")
		default:
			input.Set(name, now)
		}
	}
	return input
}
