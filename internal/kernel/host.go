package kernel

import (
	"fmt"
	"slices"

	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// mostSetbacks is some hours of being turned away, after which the owner should know.
const mostSetbacks = 30

// Return takes all that the caller's launch left, once. Work is stored as a
// Submission, so that no crash can cost another launch; any other kind is
// settled. A Turn that expired meanwhile still counts, unless another has followed it.
func (b *Board) Return(r model.Return) {
	turn := b.Turn
	if turn.Commit != "" {
		return
	}
	turn.From = r.From
	b.RecordTree(r.Commit, r.Tree, r.Changed)
	if b.RecordUsage(r.Usage); r.Ending == model.Orphaned && turn.Usage.Tokens != nil {
		b.Goal.Spent.Unmeasured++ // its last requests went uncounted
	}
	r.Usage = turn.Usage // with what was streamed
	b.rest(r)
	todo := b.Todo(turn.TodoID)
	latest := store.Value[string](b.tx, `SELECT turn_id FROM turns WHERE todo_id = $1 ORDER BY seq DESC LIMIT 1`, todo.ID)
	if todo.Finished() || latest != turn.ID {
		return
	}
	if r.Ending == model.ContextFull {
		b.RecordThread("")
	} else if r.Thread != "" {
		b.RecordThread(r.Thread)
	}

	turnedAway := slices.Contains([]model.Ending{model.UsageLimit, model.Overloaded, model.NoLogin}, r.Ending)
	answered := turn.Kind != model.Work && turn.Report.Outcome != ""
	cutShort := r.Ending == model.Orphaned || r.Ending == model.Limited
	switch {
	case !answered && r.Void() && (turnedAway || r.Ending == model.NeverStarted):
		b.leave(model.Cancelled, r.Reason)
	case !answered && (turnedAway || r.Ending == model.Halted || cutShort && (turn.Kind != model.Work || !r.Changed)):
		b.leave(model.Interrupted, r.Reason)
	case turn.Kind == model.Review:
		b.SettleReview(turn.Report, r.Reason)
	case turn.Kind == model.Replan:
		b.settleReplan(Settlement{Ruling: rule.Ruling{Reason: r.Reason}, Report: turn.Report, Crashed: r.Ending != ""})
	case turn.Kind == model.KindReport && answered:
		b.settleNarrative(turn.Report, "")
	case turn.Kind == model.KindReport:
		b.settleNarrative(model.Report{Outcome: model.Complete, Note: r.LastWords}, r.Reason)
	default:
		todo = b.Todo(turn.TodoID)
		todo.Attempt.Submission = &model.Submission{
			Commit: r.Commit, Tree: r.Tree, Report: turn.Report, LastWords: model.Shorten(r.LastWords, 500),
			Ending: r.Ending, Crash: r.Reason, Unlandable: r.Unlandable,
		}
		if b.save(todo); cutShort {
			b.leave(model.Submitted, r.Reason) // judged for free, so that it is no stall
		}
	}
}

// rest keeps a host from launching while its service would turn it away. None of
// this is the agent's failure.
func (b *Board) rest(r model.Return) {
	name, now := b.Turn.Host, b.tx.Now
	state := b.Goal.Hosts[name]
	switch r.Ending {
	case model.Halted, model.Orphaned, model.NeverStarted:
		return
	case model.UsageLimit, model.Overloaded:
		// Only work shows that the service is back. Workers that were turned away together count once.
		if r.Changed {
			state.Setbacks = 1
		} else if state.Until <= now {
			state.Setbacks++
		}
		wait := rule.Backoff(int64(state.Setbacks), 5*model.Second, 15*model.Minute)
		if r.Ending == model.UsageLimit {
			wait = rule.Backoff(int64(state.Setbacks), 5*model.Minute, model.Hour)
		}
		if r.ResetAt == 0 {
			r.ResetAt = now.Add(wait)
		} else if state.Setbacks > 1 || r.ResetAt <= now {
			r.ResetAt = max(r.ResetAt, now.Add(rule.Backoff(int64(state.Setbacks), 5*model.Second, 15*model.Minute)))
		}
	case model.NoLogin:
		b.askAboutHost(fmt.Sprintf("%s is not logged in. Log in to it again, then approve to go on; reject to stop the Goal.", name), r.Reason)
	default:
		state.Setbacks = 0
	}
	if r.ResetAt > max(now, state.Until) {
		state.Until, state.Reason = r.ResetAt, model.Clip(r.Reason, 200)
		b.record("host.resting", name, nil, fmt.Sprintf("until %s: %s", state.Until, state.Reason))
	}
	if state.Setbacks >= mostSetbacks {
		state.Setbacks, state.Until = 0, 0
		b.askAboutHost(fmt.Sprintf("%s was turned away %d times in a row. Approve to keep trying; reject to stop the Goal.", name, mostSetbacks), r.Reason)
	}
	b.setHost(name, state)
}

func (b *Board) askAboutHost(question, detail string) {
	if b.barrier("") == nil && b.Goal.Status == model.GoalActive {
		b.ask(&model.Gate{Kind: model.AskHost, Scope: model.ScopeGoal, Question: question, Detail: detail})
	}
}

func (b *Board) setHost(name string, state model.HostState) {
	if b.Goal.Hosts == nil {
		b.Goal.Hosts = map[string]model.HostState{}
	}
	b.Goal.Hosts[name] = state
}

// resting is the first of some hosts to wake, if all of them rest.
func (b *Board) resting(hosts []string) (first model.HostState) {
	for _, name := range hosts {
		state := b.Goal.Hosts[name]
		if state.Until <= b.tx.Now {
			return model.HostState{}
		}
		if first.Until == 0 || state.Until < first.Until {
			first = state
		}
	}
	return first
}

// Preparation is what a runner found out before its first launch.
type Preparation struct {
	Config  model.Config      // what the Goal should remember
	Billing map[string]string // by host
	Base    string
	Check   string // the project's own test command, which a Goal gets unless somebody chose for it
}

// Prepare records a run's start, and names the hosts whose billing route is not what it was.
func (b *Board) Prepare(p Preparation) (rerouted []string) {
	b.Goal.Config, b.Goal.Base, b.Goal.Trouble = p.Config, p.Base, ""
	if b.Goal.CheckBy == "" && p.Check != "" {
		b.Goal.Check, b.Goal.CheckBy = p.Check, model.ByYomp
	}
	for name, billing := range p.Billing {
		if old := b.Goal.Hosts[name].Billing; old != billing {
			if old != "" {
				rerouted = append(rerouted, name)
			}
			b.setHost(name, model.HostState{Billing: billing}) // another account has limits of its own
		}
	}
	b.record("goal.run", b.Goal.ID, &b.Goal.Rev, model.List(p.Config.Host, shortList))
	return rerouted
}

// SetConfig replaces the Goal's own layer of settings.
func (b *Board) SetConfig(config model.Config, key string) {
	b.Goal.Config = config
	b.record("goal.configured", b.Goal.ID, &b.Goal.Rev, key)
}

// AskUnconfined asks the owner, once for the Goal, before agents' code runs with nothing to confine it.
func (b *Board) AskUnconfined() {
	asked := gates.First(b.tx, `WHERE goal_id = $1 AND status IN ('open', 'approved') AND scope = 'goal' AND kind = $2`, b.Goal.ID, model.AskUnconfined)
	if asked == nil {
		b.ask(&model.Gate{Kind: model.AskUnconfined, Scope: model.ScopeGoal,
			Question: "Nothing on this machine can confine code that an agent wrote, so checks and set-up would run it with your rights. Run unattended anyway?"})
	}
}

// Hold reports whether an agent's command must wait for the owner, and asks if
// it has not yet. It is for machines where nothing can confine.
func (b *Board) Hold(todo *model.Todo, command string) bool {
	for _, gate := range b.gatesOf(todo.ID) {
		if gate.Kind == model.AskCommand && gate.Detail == command && (gate.Status == model.Approved || gate.Status == model.GateOpen) {
			return gate.Status == model.GateOpen
		}
	}
	b.ask(&model.Gate{Kind: model.AskCommand, Blocks: []string{todo.ID}, Detail: command,
		Question: fmt.Sprintf("An agent wrote a command for %q, and nothing here can confine it. May it run with your rights?", model.Clip(todo.Title, 80))})
	return true
}
