package web

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/view"
)

type metric struct{ name, kind, help string }

var (
	readable   = metric{"yomp_project_up", "gauge", "Whether the project's store can be read."}
	state      = metric{"yomp_goal_state", "gauge", "1 for the state that the Goal is in."}
	attended   = metric{"yomp_goal_runner", "gauge", "Whether a runner on this machine has the Goal."}
	todos      = metric{"yomp_todos", "gauge", "Todos by status."}
	gates      = metric{"yomp_gates_open", "gauge", "Gates that wait for the owner."}
	turns      = metric{"yomp_turns_total", "counter", "Turns spent."}
	unmeasured = metric{"yomp_turns_unmeasured", "gauge", "Turns that reported no tokens."}
	seconds    = metric{"yomp_turn_seconds_total", "counter", "Time spent in Turns."}
	tokens     = metric{"yomp_tokens_total", "counter", "Tokens of all four kinds; absent while unknown."}
	dollars    = metric{"yomp_usd_total", "counter", "Dollars; absent while unknown."}
)

// metrics writes Prometheus's text format. Ids hold no character that it would escape.
func (api API) metrics(w http.ResponseWriter, r *http.Request) {
	samples := map[metric][]string{}
	add := func(m metric, labels string, value float64) {
		samples[m] = append(samples[m], m.name+"{"+labels+"} "+strconv.FormatFloat(value, 'f', -1, 64))
	}
	number := map[bool]float64{true: 1}
	for _, project := range api.Fleet.Projects() {
		overview, _, err := app.Ask[view.Overview](r.Context(), project.Env, api.By, "overview", nil)
		add(readable, `project="`+project.ID+`"`, number[err == nil])
		for _, s := range model.Known(overview).Goals {
			goal := `project="` + project.ID + `",goal="` + s.Goal.ID + `"`
			add(state, goal+`,state="`+string(s.State)+`"`, 1)
			add(attended, goal, number[s.Attended])
			for _, status := range []model.TodoStatus{model.Open, model.Waiting, model.Running, model.Done, model.Superseded} {
				add(todos, goal+`,status="`+string(status)+`"`, float64(*s.Todos.Of(status)))
			}
			add(gates, goal, float64(len(s.Gates))+float64(s.GatesOmitted))
			add(turns, goal, float64(s.Spent.Turns))
			add(unmeasured, goal, float64(s.Spent.Unmeasured))
			if add(seconds, goal, s.Spent.Time.Std().Seconds()); s.Spent.Tokens != nil {
				add(tokens, goal, float64(*s.Spent.Tokens))
			}
			if s.Spent.USD != nil {
				add(dollars, goal, *s.Spent.USD)
			}
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, m := range slices.SortedFunc(maps.Keys(samples), func(a, b metric) int { return strings.Compare(a.name, b.name) }) {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n%s\n", m.name, m.help, m.kind, strings.Join(samples[m], "\n"))
	}
}
