package kernel_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// keep answers a managed replan by leaving the plan as it is.
func (w *world) keep(by model.Actor) {
	w.Helper()
	w.must(by, "done", decision("keep"))
	w.end(by, model.Return{})
}

func (w *world) steer(by model.Actor, direction args) {
	w.Helper()
	answer := decision("switch")
	maps.Copy(answer, direction)
	w.must(by, "done", answer)
	w.end(by, model.Return{})
}

func TestStallIsSettledOnlyByARealChange(t *testing.T) {
	type change struct {
		command string
		in      args
		then    rule.Action
	}
	for name, c := range map[string]change{
		"a Todo":      {"todo add", args{"title": "first find the cause"}, rule.Work},
		"a successor": {"todo supersede", args{"title": "another way"}, rule.Work},
		"a Gate":      {"gate open", args{"question": "Which way?"}, rule.Ask},
	} {
		t.Run(name, func(t *testing.T) {
			withGoal(t, nil, func(w *world) {
				if todo := w.stall(); c.command == "todo supersede" {
					c.in["todo_id"] = todo
				}
				by := w.replans(model.CauseIdle)
				w.must(by, "gate open", args{"question": "By the way?", "reminder": true})
				w.refused(model.Blocked, by, "done", decision("keep"))
				w.must(by, c.command, c.in)
				w.keep(by)
				w.decides(bob, c.then, 0)
				w.holds(len(where(w.openGates(), func(g *model.Gate) bool { return g.Kind == model.AskStall })) == 0, "yomp asks nothing")
			})
		})
	}
}

func TestReplanThatChangesNothingGoesToTheOwner(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.stall()
		w.end(w.replans(model.CauseIdle), model.Return{})
		w.answer("gate approve", w.asks(model.AskStall))
		w.work(model.Return{})
		w.work(model.Return{})
		w.end(w.replans(model.CauseIdle), model.Return{Ending: model.Crashed})
		w.answer("gate reject", w.asks(model.AskStall))
		w.decides(owner, rule.Stop, 0)
	})
}

func TestAgentWithNoProgressCostsAtMostSixLaunches(t *testing.T) {
	type move func(w *world, by model.Actor, todoID string)
	nothing := func(*world, model.Actor, string) {}
	add := func(w *world, by model.Actor, _ string) {
		w.must(by, "todo add", args{"title": "more", "priority": "P0"})
	}
	supersede := func(w *world, by model.Actor, id string) {
		_, _ = w.call(by, "todo supersede", args{"todo_id": id, "title": fmt.Sprint("reworded ", w.now)}) // it may be gone
	}
	inWork := map[string]move{
		"idles": nothing, "adds": add, "supersedes": supersede,
		"splits": func(w *world, by model.Actor, _ string) {
			_, _ = w.call(by, "todo add", args{"title": "part", "child": true}) // it may be too deep
		},
		"puts off": func(w *world, by model.Actor, id string) {
			w.must(by, "todo update", args{"todo_id": id, "after": w.must(by, "todo add", args{"title": "first"}).todoID()})
		},
		"swaps": func(w *world, by model.Actor, id string) {
			add(w, by, id)
			w.must(by, "todo drop", args{"todo_id": id})
		},
	}
	inReplan := map[string]move{
		"idles": nothing, "adds": add, "supersedes": supersede,
		"rewords": func(w *world, by model.Actor, _ string) {
			answer := decision("switch")
			answer["approach"] = fmt.Sprint("way ", w.now)
			w.must(by, "done", answer)
		},
	}
	for name, work := range inWork {
		t.Run(name, func(t *testing.T) {
			withGoal(t, nil, func(w *world) {
				for replanName, replan := range inReplan {
					for _, every := range []int{1, 6} {
						agent := model.Actor{GoalID: fmt.Sprint(replanName, every), AgentID: "bob"}
						w.must(model.Actor{GoalID: agent.GoalID}, "goal create", args{"objective": "g", "review_every": every})
						latest := w.must(agent, "todo add", args{"title": "work"}).todoID()
						for launches := 1; ; launches++ {
							w.pass(model.Second)
							d, turn := w.lease(agent)
							if turn == nil {
								w.holds(d.Action == rule.Ask, "the owner is asked", agent, d)
								break
							}
							w.holds(launches <= 6, "six launches are the most", agent)
							by := model.Actor{TurnID: turn.ID}
							if turn.Kind == model.Work {
								latest = turn.TodoID
								work(w, by, latest)
							} else {
								replan(w, by, latest)
							}
							w.end(by, model.Return{})
						}
					}
				}
			})
		})
	}
}

func TestTurnsThatBeganBeforeAReplanDoNotCountAgainstIt(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		var turns []model.Actor
		for i := range 5 {
			w.add("work")
			by, _ := w.start(model.Actor{AgentID: fmt.Sprint("worker", i)}, model.Work)
			turns = append(turns, by)
		}
		for _, by := range turns {
			w.end(by, model.Return{})
		}
		w.steer(w.replans(model.CauseIdle), args{"approach": "another"})
		w.work(model.Return{Tree: "good"})
	})
}

func TestWorkersThatSplitAtOnceHaveNotStalled(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		var turns []model.Actor
		for i := range 4 {
			w.add("whole")
			by, _ := w.start(model.Actor{AgentID: fmt.Sprint("worker", i)}, model.Work)
			turns = append(turns, by)
		}
		for _, by := range turns {
			w.must(by, "todo add", args{"title": "part", "child": true})
			w.end(by, model.Return{})
		}
		w.decides(bob, rule.Work, 0)
	})
}

func TestProgressEarnsAnotherReplan(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.stall()
		w.steer(w.replans(model.CauseIdle), args{"approach": "second"})
		w.fail(1)
		w.work(model.Return{})
		w.work(model.Return{})
		w.steer(w.replans(model.CauseIdle), args{"approach": "third"})
		w.work(model.Return{})
		w.work(model.Return{})
		w.asks(model.AskStall)
	})
}

func TestReturningToAnEarlierTreeIsNoProgress(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		for _, tree := range []string{"tree a", "tree b", "tree a", "tree b"} {
			w.work(model.Return{Tree: tree})
		}
		w.replans(model.CauseIdle)
	})
}

func TestTenFailingTurnsGetOneReplan(t *testing.T) {
	withGoal(t, args{"review_every": 0}, func(w *world) {
		w.add("work")
		w.fail(10)
		by := w.replans(model.CauseFailing)
		brief := w.must(by, "next", nil).Brief
		w.holds(strings.Contains(brief, "3 tests failed") && strings.Contains(brief, "The plan"), "the brief shows the plan and the failure", brief)
		w.steer(by, args{"approach": "another"})
		w.fail(10)
		w.asks(model.AskStall)
	})
}

func TestSameBlockerTwiceGoesToTheOwner(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		for i, blocker := range []string{"No network.", "No API key.", "no API  key."} {
			by, _ := w.start(bob, model.Work)
			w.must(by, "done", args{"outcome": "blocked", "note": blocker})
			w.end(by, model.Return{Tree: fmt.Sprint("tree", i)})
		}
		w.asks(model.AskStall)
	})
}

func TestFailingGoalCheckGetsOneReplanForATree(t *testing.T) {
	withGoal(t, args{"check": "make test"}, func(w *world) {
		w.add("work")
		finish := func(tree string) {
			by, _ := w.start(bob, model.Work)
			w.manage(by, func(b *kernel.Board) {
				w.hand(b, model.Return{Commit: "commit", Tree: "good", Changed: true})
				settle(b, &model.CheckResult{Command: "make test", Tree: tree, ExitCode: 1})
			})
		}
		for _, tree := range []string{"a", "b"} {
			finish(tree)
			by := w.replans(model.CauseUnmet)
			w.must(by, "todo add", args{"title": "mend"})
			w.keep(by)
		}
		finish("b")
		repair := w.work(model.Return{Tree: "good"})
		w.holds(w.rows().todo(repair).Attempt.Repair && w.status().Goal.Status == model.GoalDone, "the failure itself became the work")
	})
}

func TestRejectionThatAReplanIgnoresGoesToTheOwner(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		w.answer("gate reject", w.ask(ada, todo))
		by := w.replans(model.CauseRejection)
		w.refused(model.Blocked, by, "done", decision("keep"))
		w.end(by, model.Return{})
		w.answer("gate approve", w.asks(model.AskStall))
		w.replans(model.CauseRejection)
	})
}

func TestNewObjectiveComesBeforeWork(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		w.refused(model.OwnerOnly, ada, "goal configure", args{"objective": "less"})
		w.must(owner, "goal configure", args{"objective": "more"})
		w.end(w.replans(model.CauseObjective), model.Return{Ending: model.Crashed})
		by := w.replans(model.CauseObjective)
		w.refused(model.Blocked, ada, "next", args{"todo_id": todo})
		w.keep(by)
		w.take(ada, todo)
	})
}

func TestPeriodicReviewKeepsOrLapses(t *testing.T) {
	withGoal(t, args{"review_every": 3}, func(w *world) {
		w.add("work")
		for _, answer := range []func(model.Actor){
			w.keep,
			func(by model.Actor) { w.end(by, model.Return{}) },
			func(model.Actor) { w.pass(kernel.DefaultTTL) },
		} {
			w.fail(3)
			answer(w.replans(model.CausePeriodic))
			w.decides(ada, rule.Work, 0)
		}
		w.work(model.Return{Tree: "good"})
		counts := w.rows().goals[0].Todos
		w.holds(counts == model.Counts{Done: 2, Superseded: 2}, "only the answered review is done", counts)
	})
}

func TestSuccessorStartsOnlyAfterTheReplanSettles(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.stall()
		by := w.replan()
		successor := w.must(by, "todo supersede", args{"todo_id": todo, "title": "another way"}).todoID()
		w.refused(model.Blocked, bob, "next", args{"todo_id": successor})
		w.holds(w.status().Spent.Turns == 2, "the replan is unsettled")
		w.holds(!w.must(by, "done", decision("switch")).Replayed && w.must(by, "done", decision("switch")).Replayed, "it settles once")
		w.holds(w.status().Spent.Turns == 3, "it spends once")
		w.take(bob, successor)
	})
}

func TestReplanOnAMovedPlanIsStale(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.stall()
		by := w.replan()
		w.add("the owner's idea")
		w.must(by, "todo add", args{"title": "the agent's idea"})
		_, err := w.call(by, "done", decision("grow"))
		w.holds(model.Is(err, model.Stale) && strings.Contains(err.Error(), "the owner's idea") && strings.Contains(err.Error(), "3 open"), "the refusal has the facts", err)
		w.must(by, "next", nil)
		w.must(by, "done", decision("grow"))
	})
}

func TestNewDirectionMakesAnotherReplanStale(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.stall()
		w.must(owner, "goal configure", args{"objective": "more"})
		first, second := w.replans(model.CauseIdle), w.replan()
		w.steer(first, args{"approach": "another"})
		w.refused(model.Stale, second, "done", decision("keep"))
	})
}

func TestDirectionIsVersionedInTheAgentsWords(t *testing.T) {
	withGoal(t, args{"review_every": 1}, func(w *world) {
		w.add("work")
		for _, step := range []struct {
			given args
			want  model.Direction
		}{
			{args{}, model.Direction{}},
			{args{"approach": "stream"}, model.Direction{Version: 1, Approach: "stream"}},
			{args{"approach": "stream"}, model.Direction{Version: 1, Approach: "stream"}},
			{args{"acceptance": "1 GB fits"}, model.Direction{Version: 2, Approach: "stream", Acceptance: "1 GB fits"}},
		} {
			w.fail(1)
			w.steer(w.replans(model.CausePeriodic), step.given)
			w.holds(w.status().Goal.Direction == step.want, "the direction is as given", w.status().Goal.Direction, step.want)
		}
		w.holds(strings.Contains(w.must(ada, "next", nil).Brief, "1 GB fits"), "work reads the direction")
	})
}

func TestNoFieldOfADecisionIsFilledIn(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.stall()
		by := w.replans(model.CauseIdle)
		w.must(by, "todo add", args{"title": "more"})
		for field := range decision("grow") {
			partial := decision("grow")
			delete(partial, field)
			w.refused(model.Invalid, by, "done", partial)
		}
		w.refused(model.Blocked, by, "done", decision("ask"))
		w.end(by, model.Return{LastWords: "I would switch."})
		turns := w.must(owner, "history", nil).Turns
		w.holds(turns[2].Outcome == model.Complete && turns[2].Report == model.Report{}, "the record holds no decision", turns)
	})
}
