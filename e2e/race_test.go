package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

const racers = 16

// together starts n commands before it waits for any.
func (p *project) together(n int, args func(i int) []string) (replies []reply) {
	var waits []func() reply
	for i := range n {
		_, wait := p.start(args(i)...)
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		replies = append(replies, wait())
	}
	return replies
}

// tally counts the replies by their value at a path.
func tally(replies []reply, path string) map[string]int {
	counts := map[string]int{}
	for _, r := range replies {
		counts[r.get(path)]++
	}
	return counts
}

func (p *project) expectTally(replies []reply, path string, want map[string]int) {
	p.t.Helper()
	if got := tally(replies, path); fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Fatalf("the values of %s are %v, want %v\n%v", path, got, want, replies)
	}
}

func claim(extra ...string) func(int) []string {
	return func(i int) []string { return append([]string{"next", "--agent-id", fmt.Sprint("agent", i)}, extra...) }
}

// onBothProjects runs a test in a new repository on each database.
func onBothProjects(t *testing.T, test func(p *project, url string)) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) { test(newProject(t, url, nil), url) })
}

func (p *project) addTodos(n int, flags ...string) {
	p.write("plan.jsonl", strings.Repeat(`{"title":"work"}`+"\n", n))
	p.yomp(append([]string{"todo", "add", "--file", "plan.jsonl"}, flags...)...)
}

func TestProcessesRacingToCreateTheStoreLoseNothing(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		replies := p.together(racers, func(int) []string { return []string{"goal", "create", "same words"} })
		p.expectTally(replies, "ok", map[string]int{"true": racers})
		if ids := tally(replies, "goal.goal_id"); len(ids) != racers {
			p.t.Fatalf("Goals share ids: %v", ids)
		}
		p.expect(p.yomp("goal", "list"), fmt.Sprint("goals.len=", racers))
	})
}

func TestProcessesClaimingAtOnceNeverShareATodo(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		const todos = 2*racers + 5
		p.yomp("goal", "create", "race", "--review-every", "0")
		p.addTodos(todos)
		var taken []reply
		for range 3 {
			claims := p.together(racers, claim())
			p.expectTally(claims, "ok", map[string]int{"true": racers})
			claims = slices.DeleteFunc(claims, func(r reply) bool { return r.get("action") == "wait" })
			ends := p.together(len(claims), func(i int) []string { return []string{"done", "--turn-id", claims[i].get("turn_id")} })
			p.expectTally(ends, "outcome", map[string]int{"complete": len(claims)})
			taken = append(taken, claims...)
		}
		if ids := tally(taken, "todo.todo_id"); len(taken) != todos || len(ids) != todos {
			p.t.Fatalf("%d claims took %d of %d Todos", len(taken), len(ids), todos)
		}
		p.expect(p.yomp("status"), "goal.status=done", fmt.Sprint("todos.done=", todos), fmt.Sprint("spent.turns=", todos))
	})
}

func TestProcessesCannotOverdrawALimitTogether(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.yomp("goal", "create", "race", "--max-turns", "3")
		p.addTodos(racers)
		p.expectTally(p.together(racers, claim()), "action", map[string]int{"work": 3, "stop": racers - 3})
	})
}

func TestOneProcessGetsAWriteScopeThatGoalsShare(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		const goals = 6
		for i := range goals {
			p.yomp("goal", "create", fmt.Sprint("g", i))
			p.addTodos(1, "--goal-id", fmt.Sprint("g", i), "--write-scope", "src")
		}
		replies := p.together(goals, func(i int) []string { return claim("--goal-id", fmt.Sprint("g", i))(i) })
		p.expectTally(replies, "action", map[string]int{"work": 1, "wait": goals - 1})
	})
}

func TestOneOfTwoWorkersGetsAnApprovedTodo(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.yomp("goal", "create", "race")
		todo := p.yomp("todo", "add", "drop the table").get("todo.todo_id")
		gate := p.yomp("gate", "open", "May I?", "--blocks", todo).get("gate.gate_id")
		p.expectTally(p.together(2, claim("--todo-id", todo)), "error.code", map[string]int{"blocked": 2})
		p.expectTally(p.together(2, func(int) []string { return []string{"gate", "approve", gate} }), "ok", map[string]int{"true": 1, "false": 1})
		p.expectTally(p.together(2, claim("--todo-id", todo)), "error.code", map[string]int{"<missing>": 1, "conflict": 1})
		p.expect(p.yomp("history"), "turns.len=1")
	})
}

func TestRepeatsAtOnceTakeEffectOnce(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		const repeats = 8
		p.yomp("goal", "create", "race")
		added := p.together(repeats, func(int) []string {
			return []string{"todo", "add", "work", "--check", "test -f made", "--operation-id", "once"}
		})
		p.expectTally(added, "todo.todo_id", map[string]int{added[0].get("todo.todo_id"): repeats})

		claims := p.together(repeats, func(int) []string { return claim()(0) })
		turn := claims[0].get("turn_id")
		p.expectTally(claims, "turn_id", map[string]int{turn: repeats})

		p.write("made", "")
		ends := p.together(repeats, func(int) []string { return []string{"done", "--turn-id", turn} })
		p.expectTally(ends, "proof", map[string]int{"checked": repeats})
		p.expectTally(ends, "replayed", map[string]int{"false": 1, "true": repeats - 1})
		p.expect(p.yomp("status"), "goal.status=done", "todos.done=1", "spent.turns=1")
	})
}
