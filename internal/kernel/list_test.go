package kernel_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"yomp/internal/model"
)

func titles(todos []*model.Todo) (all []string) {
	for _, todo := range todos {
		all = append(all, todo.Title)
	}
	return all
}

func (w *world) addMany(n int, line func(i int) string) map[string]string {
	var file strings.Builder
	for i := range n {
		file.WriteString(line(i) + "\n")
	}
	return w.must(owner, "todo add", args{"file": file.String()}).Keys
}

func TestSearchFindsAnyPartOfTheCurrentText(t *testing.T) {
	withGoal(t, args{}, func(w *world) {
		ids := w.addMany(400, func(i int) string {
			return fmt.Sprintf(`{"key":"k%d","title":"Port module %[1]d","body":"保持测试通过。\nThe STRASSE, 100%% sure."}`, i)
		})
		w.must(owner, "todo update", args{"todo_id": ids["k7"], "title": "重写解析器", "body": "Ｗide café"})
		w.must(owner, "todo close", args{"todo_id": ids["k7"]})
		w.must(owner, "todo add", args{"title": "One more module"})
		for query, want := range map[string]int64{
			"module": 400, "MODULE 399": 1, "测试": 399, "解析": 1, "wide CAFE\u0301": 1, "straße 100%": 399, "_": 0, "module 解析": 0, ids["k9"]: 0,
		} {
			if got := w.must(owner, "todo search", args{"query": query}).Matched; got != want {
				w.Errorf("%q matches %d, want %d", query, got, want)
			}
		}
		if got := titles(w.must(owner, "todo search", args{"query": "module", "offset": 398, "limit": 5}).Todos); !slices.Equal(got, []string{"Port module 399", "One more module"}) {
			w.Errorf("the last page is %q", got)
		}
	})
}

func TestPagesOfTodosAddUpToTheList(t *testing.T) {
	withGoal(t, args{"review_every": 0}, func(w *world) {
		w.addMany(40, func(i int) string {
			return fmt.Sprintf(`{"title":"T%d","priority":%d,"not_before":%q}`, i, i%5, w.now.Add(model.Duration(i%3)*model.Hour))
		})
		for range 9 {
			w.must(ada, "done", args{"turn_id": w.must(ada, "next", nil).TurnID})
		}
		w.must(ada, "next", nil)
		// The second time, a lease has ended and start times have passed with no write since.
		for range 2 {
			var paged []string
			for offset := 0; offset < 45; offset += 7 {
				paged = append(paged, titles(w.must(owner, "todo list", args{"offset": offset, "limit": 7}).Todos)...)
			}
			if whole := titles(w.must(owner, "todo list", nil).Todos); len(whole) != 40 || !slices.Equal(paged, whole) {
				w.Errorf("the pages are %q, want %q", paged, whole)
			}
			w.pass(90 * model.Minute)
		}
	})
}

func TestGraphIsBoundedAndSaysSo(t *testing.T) {
	withGoal(t, args{}, func(w *world) {
		w.must(owner, "todo add", args{"title": "alone"})
		ids := w.addMany(6, func(i int) string {
			return fmt.Sprintf(`{"key":"k%d","title":"T%[1]d","after":[%s]}`, i, []string{``, `"k0"`, `"k0"`, `"k1","k2"`, `"k3"`, `"k4"`}[i])
		})
		if g := w.must(owner, "todo graph", nil); len(g.Todos) != 6 || len(g.Edges) != 6 || g.Partial {
			w.Errorf("the graph is %q with %v", titles(g.Todos), g.Edges)
		}
		g := w.must(owner, "todo graph", args{"todo_id": ids["k5"], "limit": 2})
		if len(g.Edges) != 1 || g.Edges[0].From != ids["k4"] || g.Edges[0].To != ids["k5"] || !g.Partial {
			w.Errorf("the graph is %q with %v", titles(g.Todos), g.Edges)
		}
	})
}
