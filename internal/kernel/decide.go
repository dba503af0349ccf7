package kernel

import (
	"cmp"
	"encoding/json"
	"slices"

	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/scope"
	"yomp/internal/store"
)

// Decide says what the caller should do now, and changes nothing. The owner is
// answered as a runner would be.
func (b *Board) Decide() rule.Decision {
	if b.by.IsOwner() {
		return b.decide(true, b.Goal.Config.Host, nil)
	}
	return b.decide(false, nil, nil)
}

// decide loads the facts from indexes and running totals, so its cost grows with
// neither history nor the queue. wanted, if given, is the only candidate.
func (b *Board) decide(runner bool, hosts []string, wanted *model.Todo) rule.Decision {
	facts := rule.Facts{Goal: b.Goal, Barrier: b.barrier(b.by.Name()), Meters: b.Meters(), Replanning: b.Replanning(), Candidate: wanted, Attached: !runner}
	if b.Turn != nil && b.Turn.Live(b.tx.Now) {
		// An attached agent whose Todo is blocked moves on; a managed one has only its own.
		if held := b.Todo(b.Turn.TodoID); b.Turn.Managed() || !b.Waits(held) {
			facts.Held = held
			return rule.Decide(facts)
		}
	}
	var freed model.Time
	if wanted == nil {
		facts.Candidate, freed = b.candidate(runner)
	}
	facts.Relief, facts.Resting = b.relief(facts.Meters), b.resting(hosts)
	facts.Crowded = runner && rule.Crowded(b.Goal, facts.Meters)
	if facts.Candidate == nil || facts.Replanning || facts.Crowded {
		facts.Gate = gates.First(b.tx, `WHERE goal_id = $1 AND status = 'open' AND scope = 'todos' ORDER BY seq`, b.Goal.ID)
		facts.Due = store.Value[model.Time](b.tx, `SELECT due_at FROM todos WHERE goal_id = $1 AND due_at > 0 AND due_at > $2 ORDER BY due_at LIMIT 1`, b.Goal.ID, b.tx.Now)
		facts.Due, facts.Poll = model.Earliest(facts.Due, freed), b.NextPoll()
		facts.Due = model.Earliest(facts.Due, facts.Poll)
	}
	return rule.Decide(facts)
}

// candidate is the first ready Todo that the caller may take. If there is none,
// freed is when the first lease ends whose write scopes are in the way.
func (b *Board) candidate(runner bool) (first *model.Todo, freed model.Time) {
	lowest := model.RankReplan
	if runner {
		lowest = model.RankSubmitted
	}
	var holders []*model.Todo
	fits := func(todo *model.Todo) bool {
		// Delivering a request launches nothing. A runner's agent finds it in its briefs.
		// And only a runner can measure an attempt.
		if runner && todo.Kind == model.KindRequest || !runner && b.Measures(todo) {
			return false
		}
		if len(todo.WriteScopes) > 0 && holders == nil {
			holders = b.scopeHolders()
		}
		holder, _ := overlap(todo, holders)
		if holder != nil {
			freed = model.Earliest(freed, holder.DueAt)
		}
		return holder == nil
	}
	var found []*model.Todo
	for _, assignee := range []string{"", b.by.Name()} {
		if todo := b.firstReady(assignee, lowest, fits); todo != nil {
			found = append(found, todo)
		}
	}
	for _, todo := range b.lapsed {
		if todo.Status == model.Open && todo.Rank >= lowest && (todo.Assignee == "" || todo.Assignee == b.by.Name()) && fits(todo) {
			found = append(found, todo)
		}
	}
	if len(found) == 0 {
		return nil, freed
	}
	return slices.MinFunc(found, inQueueOrder), 0
}

func inQueueOrder(a, b *model.Todo) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Seq, b.Seq))
}

// firstReady reads ever larger pages, since the first Todo nearly always fits. The
// index itself skips those with the same scopes as the last one that did not.
func (b *Board) firstReady(assignee string, rank model.Rank, fits func(*model.Todo) bool) *model.Todo {
	var seq int64
	skip := []byte("none")
	for size := 1; ; size = min(size*8, 4096) {
		page := b.todos(`WHERE goal_id = $1 AND status = 'open' AND assignee = $2 AND (rank, seq) > ($3, $4) AND write_scopes <> $5 ORDER BY rank, seq LIMIT $6`,
			b.Goal.ID, assignee, rank, seq, string(skip), size)
		if i := slices.IndexFunc(page, fits); i >= 0 {
			return page[i]
		}
		if len(page) < size {
			return nil
		}
		rank, seq = page[size-1].Rank, page[size-1].Seq
		skip, _ = json.Marshal(page[size-1].WriteScopes)
	}
}

// scopeHolders lists the running Todos that have write scopes. It looks at every
// Goal, since attached agents of different Goals share one checkout.
func (b *Board) scopeHolders() []*model.Todo {
	b.tx.Lock("write scopes")
	holders := todos.All(b.tx, `WHERE goal_id IN (SELECT goal_id FROM goals) AND status = 'running' AND write_scopes <> '' ORDER BY due_at`)
	return slices.DeleteFunc(holders, func(todo *model.Todo) bool {
		return todo.DueAt <= b.tx.Now || b.Turn != nil && todo.TurnID == b.Turn.ID
	})
}

// overlap finds the first holder of a scope that a Todo would write in.
func overlap(todo *model.Todo, holders []*model.Todo) (holder *model.Todo, held string) {
	for _, holder := range holders {
		for _, held := range holder.WriteScopes {
			if holder.ID != todo.ID && slices.ContainsFunc(todo.WriteScopes, func(wanted string) bool { return scope.Overlap(wanted, held) }) {
				return holder, held
			}
		}
	}
	return nil, ""
}

func overlapError(todo *model.Todo, holders []*model.Todo) error {
	holder, held := overlap(todo, holders)
	if holder == nil {
		return nil
	}
	return model.Errorf(model.Conflict, "Todo %s would write in %s, which the Turn on Todo %s holds.", todo.ID, held, holder.ID).
		Then("Wait until that Turn ends, by %s unless it is renewed.", holder.DueAt)
}
