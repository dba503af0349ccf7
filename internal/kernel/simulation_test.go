package kernel_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/testkit"
)

var seeds = flag.Uint64("seeds", 8, "random histories to play on SQLite; PostgreSQL gets a quarter")

// TestRandomHistoriesKeepTheRules plays the owner, attached agents and runners
// against each other, and then has them finish whatever state that left.
func TestRandomHistoriesKeepTheRules(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("sqlite/", seed), func(t *testing.T) { simulate(t, "", seed) })
		if seed%4 == 0 {
			t.Run(fmt.Sprint("postgres/", seed+1), func(t *testing.T) {
				testkit.Slow(t)
				simulate(t, testkit.Postgres(t), seed+1)
			})
		}
	}
}

type simulation struct {
	*world
	*rand.Rand
	state rows
	goal  string // the one that this step is about
	queue int    // how many unfinished Todos are enough; with few, Goals end and reopen
}

func simulate(t *testing.T, url string, seed uint64) {
	t.Parallel()
	s := &simulation{world: newWorld(t, url), Rand: rand.New(rand.NewPCG(seed, 0)), queue: []int{1, 3, 100}[seed%3]}
	goals := []string{"main", "side"}
	for _, id := range goals {
		s.must(owner, "goal create", args{"objective": id, "check": pick(s, "", "true", "false"), "review_every": s.IntN(4)})
	}
	s.state = s.rows()
	for range 200 {
		s.goal = goals[s.IntN(8)/7]
		s.pass(model.Second)
		switch n := s.IntN(100); {
		case n < 5:
			s.pass(pick(s, model.Minute, 20*model.Minute, kernel.DefaultTTL-model.Second, model.Hour, model.Day-model.Second))
		case n < 38:
			s.runner()
		case n < 44:
			s.probe()
		default:
			s.operate()
		}
		s.observe()
		s.readsAsWrites(model.Actor{GoalID: s.goal, AgentID: pick(s, "", "ada", "bob")})
	}
	for _, s.goal = range goals {
		s.finish()
	}
}

func (s *simulation) observe() {
	before := s.state
	s.state = s.rows()
	s.sound(s.state)
	known := map[string]bool{}
	for _, turn := range before.turns {
		known[turn.ID] = true
	}
	for _, turn := range where(s.state.turns, func(t *model.Turn) bool { return !known[t.ID] }) {
		s.admitted(s.state, turn)
	}
}

func pick[T any](s interface{ IntN(int) int }, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

// choose mostly takes a row that is fit, sometimes any, and a blank one if there is none.
func choose[T any](s *simulation, list []*T, fit func(*T) bool) *T {
	if fitting := where(list, fit); len(fitting) > 0 && !s.oneIn(10) {
		return pick(s, fitting...)
	}
	return pick(s, append(slices.Clip(list), new(T))...)
}

func (s *simulation) todoID() string {
	return choose(s, s.state.todos, func(t *model.Todo) bool { return t.GoalID == s.goal && !t.Finished() }).ID
}

func (s *simulation) inTurn() model.Actor {
	turn := choose(s, s.state.turns, func(t *model.Turn) bool { return t.GoalID == s.goal && t.Outcome == "" })
	return model.Actor{GoalID: s.goal, TurnID: turn.ID, AgentID: pick(s, "", turn.AgentID)}
}

func (s *simulation) anyone() model.Actor {
	if s.oneIn(3) {
		return s.inTurn()
	}
	return model.Actor{GoalID: s.goal, AgentID: pick(s, "", "", "", "", "", "ada", "ada", "bob", "bob", "cy", "run1", "no name")}
}

func (s *simulation) mostlyOwner() model.Actor {
	if s.oneIn(6) {
		return s.anyone()
	}
	return model.Actor{GoalID: s.goal}
}

// some adds each option to in, with a chance of one in n.
func (s *simulation) some(in args, n int, options ...any) args {
	for i := 0; i < len(options); i += 2 {
		if s.oneIn(n) {
			in[options[i].(string)] = options[i+1]
		}
	}
	return in
}

func (s *simulation) draft(in args) args {
	s.some(in, 3, "after", s.todoID(), "priority", s.IntN(5), "write_scope", pick(s, "src", "src/*.go", "SRC/a.md", "docs"))
	return s.some(in, 10, "assignee", pick(s, "ada", "run1"), "not_before", s.now.Add(pick(s, model.Minute, model.Hour)), "check", pick(s, "true", "true", "false"),
		"until", pick(s, "test -e ready", ""))
}

func (s *simulation) request() (model.Actor, string, args) {
	title := fmt.Sprint("work ", s.IntN(9))
	n := s.IntN(100)
	if len(where(s.state.todos, func(t *model.Todo) bool { return t.GoalID == s.goal && !t.Finished() })) >= s.queue {
		n = 22 + s.IntN(78) // past the ways to add one
	}
	switch {
	case n < 2:
		return s.anyone(), "monitor add", args{"title": title, "probe": "date", "every": pick(s, "1s", "1h"), "expires": pick(s, "1m", "2d")}
	case n < 15:
		return s.anyone(), "todo add", s.draft(args{"title": title})
	case n < 20:
		return s.inTurn(), "todo add", s.draft(args{"title": title, "child": true})
	case n < 22:
		return s.anyone(), "todo add", s.some(s.draft(args{"file": `{"title":"a","key":"a"}` + "\n" + `{"title":"b","after":"a"}`}), 2, "child", true)
	case n < 37:
		return s.anyone(), "next", s.some(args{}, 4, "todo_id", s.todoID(), "ttl", pick(s, "3s", "10m", "24h", "25h"))
	case n < 49:
		return pick(s, s.inTurn, s.inTurn, s.anyone)(), "done", s.report()
	case n < 55:
		return s.anyone(), "todo update", s.some(s.draft(args{"todo_id": s.todoID()}), 3, "title", title, "not_after", s.todoID())
	case n < 59:
		return s.anyone(), "todo supersede", s.draft(args{"todo_id": s.todoID(), "title": title})
	case n < 63:
		return s.anyone(), "todo supersede", args{"todo_id": s.todoID(), "by": s.todoID()}
	case n < 66:
		return s.anyone(), "todo drop", args{"todo_id": s.todoID()}
	case n < 69:
		return s.mostlyOwner(), "todo close", args{"todo_id": s.todoID()}
	case n < 78:
		in := pick(s, args{}, args{"blocks": s.todoID()}, args{"blocks": []string{s.todoID(), s.todoID()}})
		in["question"] = "May I?"
		return s.anyone(), "gate open", s.some(in, 8, "blocks_agent", "ada", "blocks_goal", true, "reminder", true)
	case n < 90:
		gate := choose(s, s.state.gates, func(g *model.Gate) bool { return g.GoalID == s.goal && g.Status == model.GateOpen })
		return s.mostlyOwner(), pick(s, "gate approve", "gate reject"), args{"gate_id": gate.ID}
	case n < 93:
		return s.mostlyOwner(), "goal configure", s.some(args{}, 6, "max_turns", s.IntN(30), "daily_turns", s.IntN(9), "max_tokens", s.IntN(2000),
			"daily_tokens", s.IntN(500), "daily_usd", 0.3, "max_time", "2h", "daily_time", "1h", "objective", title, "check", pick(s, "", "true", "false"), "reviews", pick(s, "on", "off"))
	case n < 96:
		return s.mostlyOwner(), "goal configure", args{"no_limit": []string{"max-turns", "daily-turns", "max-tokens", "daily-tokens", "daily-usd", "max-time", "daily-time"}}
	case n < 97:
		return s.anyone(), "goal stop", args{}
	}
	return s.mostlyOwner(), "goal resume", args{}
}

func (s *simulation) report() args {
	in := args{}
	if s.oneIn(4) {
		in = s.some(decision(pick(s, "keep", "grow", "switch", "verify", "ask")), 3, "approach", fmt.Sprint("way ", s.IntN(3)), "evidence", "")
	}
	return s.some(in, 4, "outcome", pick(s, "progress", "blocked"), "note", "No key.")
}

// probe polls as a runner does, at times on a machine that cannot confine.
func (s *simulation) probe() {
	s.manage(model.Actor{GoalID: s.goal, AgentID: "probe"}, func(b *kernel.Board) {
		for _, probe := range b.TakeProbes(2, s.oneIn(4)) {
			reading := kernel.Reading{Passed: s.oneIn(3), Digest: pick(s, "a", "a", "a", "b", "")}
			s.note("the probe of %s reads %+v", probe.TodoID, reading)
			b.RecordPoll(probe, reading)
		}
	})
}

// operate makes one random write, after the reads and the dry run that should foretell it.
func (s *simulation) operate() {
	by, name, in := s.request()
	// next runs the probes that are due, which no read can foretell.
	polls := name == "next" && slices.ContainsFunc(s.state.probes, func(p *model.Probe) bool { return p.DueAt <= s.now })
	var foretold answer
	if name == "next" && in["todo_id"] == nil && !by.IsOwner() && !polls {
		foretold, _ = s.call(by, "quota should-run", nil)
	}
	var previewErr error
	previewed := s.oneIn(3)
	if previewed {
		dry := maps.Clone(in)
		dry["dry_run"] = true
		var preview answer
		preview, previewErr = s.call(by, name, dry)
		listed, _ := s.call(by, pick(s, "status", "history", "todo list", "gate list", "goal show", "goal list"), nil)
		summary, _ := s.call(by, "todo list", args{"summary": true})
		s.suggestionsWork(by, listed.Reason+summary.Next)
		s.unchanged(s.state, "reads and dry runs change nothing")
		in["expect"] = cmp.Or(preview.Token, "none")
	}
	s.some(in, 6, "operation_id", fmt.Sprint(s.now))

	got, err := s.call(by, name, in)
	if model.Is(err, model.CheckFailed) || err != nil && polls && !previewed {
		s.suggestionsWork(by, model.AsError(err).Next)
		return
	}
	// A dry run takes it that checks pass, so its token is not for what follows when the Goal's fails.
	failing := slices.ContainsFunc(s.state.goals, func(g *model.Goal) bool { return g.ID == s.goal && g.Check == "false" })
	surprised := failing && model.Is(err, model.Stale) && (name == "done" || name == "todo close")
	s.holds(!previewed || surprised || (err == nil) == (previewErr == nil), "a dry run foretells the write, and its token applies", previewErr, err)
	if err != nil {
		refusal := model.AsError(err)
		s.holds(refusal.Next != "" && (refusal.Code.Refusal() || refusal.Code == model.Invalid), "an error is a refusal with a fix", refusal)
		s.suggestionsWork(by, refusal.Next)
		s.unchanged(s.state, "a refusal changes nothing")
		return
	}
	s.holds(foretold.Action == "" || foretold.Action == got.Action && foretold.todoID() == got.todoID(), "should-run foretells next", foretold, got)
	s.suggestionsWork(by, got.Reason)
	if in["operation_id"] != nil {
		after := s.rows()
		s.holds(s.must(by, name, in).Replayed, "a repeat is a replay")
		s.unchanged(after, "a replay changes nothing")
	}
}

// runner takes one runner a step further, in the order that a real one keeps.
func (s *simulation) runner() {
	by := model.Actor{GoalID: s.goal, AgentID: pick(s, "run1", "run1", "run2")}
	held := where(s.state.turns, func(t *model.Turn) bool { return t.GoalID == s.goal && t.AgentID == by.AgentID })
	if len(held) == 0 {
		s.lease(by)
		return
	}
	turn := held[len(held)-1]
	launched := turn.Commit != "" || turn.Free || !turn.Managed()
	if !turn.Live(s.now) && (launched || turn.Outcome == model.Cancelled) {
		s.lease(by)
		return
	}
	s.manage(model.Actor{TurnID: turn.ID}, func(b *kernel.Board) {
		switch {
		case s.oneIn(12) || !turn.Managed():
			s.note("Turn %s is given up", turn.ID)
			b.GiveUp("Interrupted.")
			b.StopIfUnmetered()
		case !launched:
			s.launch(b)
		default:
			s.judge(b)
		}
	})
}

// launch records what a host did, also if its Turn has ended meanwhile.
func (s *simulation) launch(b *kernel.Board) {
	usage := pick(s, model.Usage{}, model.Usage{Tokens: &model.Tokens{Input: 70, Output: 30}}, model.Usage{Tokens: &model.Tokens{CacheRead: 50}, USD: new(0.1)})
	left := model.Return{Usage: usage, Commit: "commit", Tree: fmt.Sprint("tree", s.IntN(3)), Changed: s.oneIn(2), Thread: "thread"}
	if s.oneIn(3) {
		left.Reason, left.ResetAt = "It ended.", pick(s, 0, 0, s.now-1, s.now.Add(model.Minute))
		left.Ending = pick(s, model.NeverStarted, model.Crashed, model.Limited, model.ContextFull, model.Halted, model.Orphaned, model.UsageLimit, model.Overloaded, model.NoLogin)
	}
	if b.Turn.Kind == model.Review && b.Alive() == nil && !s.oneIn(3) {
		b.RecordReport(model.Report{Outcome: model.Complete, Verdict: pick(s, model.Accept, model.Reject)})
	}
	s.hand(b, left)
}

func (s *simulation) judge(b *kernel.Board) {
	s.note("Turn %s is judged", b.Turn.ID)
	todo, crash := b.Todo(b.Turn.TodoID), pick(s, "", "", "", "", "It crashed.")
	terms, work := b.Terms(todo), todo.Attempt.Submission
	switch {
	case work == nil || b.Goal.Status != model.GoalActive:
		b.GiveUp("The Todo changed, or the Goal was stopped.")
	default:
		red, green := &model.CheckResult{Command: b.Goal.Check, ExitCode: 1}, &model.CheckResult{Command: b.Goal.Check}
		e := pick(s, rule.Evidence{}, rule.Evidence{}, rule.Evidence{}, rule.Evidence{Check: green, WasRed: true}, rule.Evidence{Check: red},
			rule.Evidence{Pinned: []string{"check.sh"}}, rule.Evidence{Conflicts: []string{"a.go"}}, rule.Evidence{Empty: true},
			rule.Evidence{Empty: true, Report: model.Report{Note: "It is so already."}}, rule.Evidence{Report: model.Report{Outcome: model.Progress}})
		e.Reviews, e.Waits, e.Crash, e.Accepted = b.Goal.Reviews, terms.Waits, crash, work.Accepted
		ruling := rule.Judge(e)
		s.note("  %+v", ruling)
		b.Settle(kernel.Settlement{Ruling: ruling, Report: e.Report, Crashed: crash != "", Check: e.Check, GoalCheck: pick(s, green, green, red)})
	}
}

// finish shows that no state is a dead end. The owner does only what yomp
// suggests, time moves only to wake_at, and runners do good work.
func (s *simulation) finish() {
	// A monitor that keeps changing would make work for ever.
	for _, todo := range where(s.state.todos, func(t *model.Todo) bool { return t.GoalID == s.goal && t.Kind == model.Monitor && !t.Finished() }) {
		s.must(owner, "todo drop", args{"todo_id": todo.ID})
	}
	for range 300 {
		s.pass(model.Second)
		s.observe()
		goal := where(s.state.goals, func(g *model.Goal) bool { return g.ID == s.goal })[0]
		if goal.Status == model.GoalDone || goal.Unfinished()+goal.Todos.Done == 0 {
			return
		}
		var waits []rule.Decision
		for _, agent := range []string{"run1", "ada"} {
			decision, turn := s.lease(model.Actor{GoalID: s.goal, AgentID: agent})
			if turn != nil {
				s.observe()
				s.deliver(turn)
				break
			}
			waits = append(waits, decision)
		}
		if len(waits) == 2 {
			s.endWait(waits[0], waits[1])
		}
	}
	s.Fatalf("Goal %s does not finish", s.goal)
}

func (s *simulation) endWait(a, b rule.Decision) {
	if commands := suggestion.FindAllStringSubmatch(a.Reason+b.Reason, -1); commands != nil {
		by, o, in := s.parse(owner, pick(s, commands...)[1])
		s.must(by, o.Name, in)
		return
	}
	wakeAt := cmp.Or(a.WakeAt, b.WakeAt)
	s.holds(wakeAt != 0, "something ends the wait", a, b)
	s.now = max(s.now, wakeAt)
	s.poll(model.Actor{GoalID: s.goal}, kernel.Reading{Passed: true, Digest: fmt.Sprint(s.now)})
}

func (s *simulation) deliver(turn *model.Turn) {
	by := model.Actor{TurnID: turn.ID}
	var rejected []*model.Todo
	s.manage(by, func(b *kernel.Board) { rejected = b.Unrevised(b.Todo(turn.TodoID)) })
	for _, todo := range rejected {
		if _, err := s.call(by, "todo supersede", args{"todo_id": todo.ID, "title": "not " + todo.Title}); err != nil {
			s.holds(todo.TurnID != "", "a replan can supersede what was rejected", err)
			s.must(by, "gate open", args{"question": "And now?", "blocks": todo.ID})
		}
	}
	s.manage(by, func(b *kernel.Board) {
		switch terms := b.Terms(b.Todo(turn.TodoID)); {
		case terms.Waits || !turn.Managed():
			b.GiveUp("It waits.")
		case turn.Kind == model.Review:
			b.SettleReview(model.Report{Verdict: model.Accept}, "")
		case turn.Kind == model.Replan:
			b.Return(model.Return{Commit: "commit"})
		default:
			b.Settle(kernel.Settlement{Ruling: rule.Ruling{Outcome: model.Complete, Proof: model.Checked}, GoalCheck: &model.CheckResult{Command: b.Goal.Check}})
		}
	})
}
