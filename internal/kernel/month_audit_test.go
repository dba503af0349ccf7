package kernel_test

import (
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// repository stands in for git. A tree is a word, and passes a Todo's check if it starts with "good".
type repository struct {
	branch    []landing
	red       bool               // the Goal's check fails on the branch
	returned  map[string]string  // commits, by Turn
	unsettled map[string]landing // by Todo: it moved the branch, and its runner died
}

type landing struct {
	todoID, turnID string
	kernel.Settlement
}

// ledger is the services' own account, kept apart from the kernel's.
type ledger struct {
	launches []model.Time // of those that were served
	bill     []charge
	peak     int64
}

type charge struct {
	at    model.Time
	total int64 // all tokens up to and with this one
}

func (l *ledger) tokensBy(at model.Time) int64 {
	i, _ := slices.BinarySearchFunc(l.bill, at+1, func(c charge, at model.Time) int { return int(c.at - at) })
	if i == 0 {
		return 0
	}
	return l.bill[i-1].total
}

func (m *month) tokensToday() int64 { return m.tokensBy(m.now) - m.tokensBy(m.now.Add(-model.Day)) }

func (m *month) serve(tokens int64) {
	m.bill = append(m.bill, charge{m.now, m.tokensBy(m.now) + tokens})
	m.peak = max(m.peak, m.tokensToday())
	m.holds(m.peak < dailyTokens+workers*mostPerUse, "a limit is overdrawn by at most one usage event a worker", m.peak)
}

// mayLaunch checks a launch against the rows and the ledger, not against the kernel's decision.
func (m *month) mayLaunch(b *kernel.Board, tx *store.Tx) {
	turn := b.Turn
	hindrances := store.Values[string](tx, `SELECT 'a wait' FROM waits WHERE todo_id = $1 AND pending = 1
		UNION ALL SELECT 'a Gate' FROM gates WHERE goal_id = 'g' AND status = 'open' AND scope = 'goal'
		UNION ALL SELECT 'its Todo' FROM todos WHERE todo_id = $1 AND (status <> 'running' OR not_before > $2)`,
		turn.TodoID, m.now)
	m.holds(b.Goal.Status == model.GoalActive && len(hindrances) == 0 && !m.unready[turn.TodoID], "nothing idle or blocked is launched", turn, hindrances)
	m.holds(m.resets[turn.Host] <= m.now, "a resting host is not launched", turn)
	earlier, _ := slices.BinarySearch(m.launches, m.now.Add(-model.Day)+1)
	m.holds(len(m.launches)-earlier < dailyTurns && m.tokensToday() < dailyTokens, "nothing is launched out of budget", len(m.launches)-earlier, m.tokensToday())
}

// audit compares the store with the ledger and the repository.
func (m *month) audit() model.Tally {
	r := m.rows()
	goal := r.goals[0]
	m.soundTotals(r, goal)
	spent := goal.Spent.Tally()
	m.holds(spent.Tokens == m.tokensBy(m.now), "the Goal spent what was served", spent, m.tokensBy(m.now))

	var launched int
	for _, turn := range r.turns {
		m.holds(turn.Outcome != "", "every Turn has ended", turn)
		m.holds(turn.Commit == m.returned[turn.ID], "a returned commit stays on record", turn)
		if turn.Outcome == model.Expired {
			m.seen["expired"]++
		}
		if turn.Usage.Tokens != nil {
			m.holds(paid(turn), "a Turn that was served is counted", turn)
			launched++
		}
	}
	m.holds(launched == len(m.launches), "each launch has a Turn of its own", launched, len(m.launches))

	landed := map[string][]string{}
	for _, l := range m.branch {
		landed[l.todoID] = append(landed[l.todoID], l.Landed)
	}
	for _, todo := range r.todos {
		var want []string
		if todo.Kind == model.Work && todo.Status == model.Done {
			want = []string{todo.Commit}
		}
		m.holds(todo.Finished() && slices.Equal(landed[todo.ID], want), "just the done work has landed, once", todo, landed[todo.ID])
	}
	m.holds(goal.Status == model.GoalDone && !m.red, "the Goal's check passes on its branch", goal)
	return spent
}
