package kernel_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

var (
	days      = flag.Int64("days", 5, "days that the unattended run lasts; five meet every trouble")
	monthSeed = flag.Uint64("seed", 1, "seed of the unattended run")
)

const (
	workers     = 8
	dailyTurns  = 380
	dailyTokens = 600_000
	mostPerUse  = 2000 // tokens in one usage event
)

// month is a long unattended run. Nothing in it happens on a tick: time moves to
// the next thing that was set in motion, or to wake_at, so a dead end shows.
type month struct {
	*world
	*rand.Rand
	repository
	ledger
	agenda       []appointment
	workers      []*worker
	asleep, done bool // the dispatcher waits for an event; the Goal is done
	wakeAt       model.Time
	seen         map[string]int // how often each thing happened

	noticed  map[string]bool       // the Gates that the owner has heard of
	resets   map[string]model.Time // by host, as its service gave them
	unready  map[string]bool       // the Todos whose probe has yet to pass
	stubborn map[string]int        // by Todo, Turns for which its agent will get nowhere
	appetite int64                 // the most tokens in a usage event today
}

type appointment struct {
	at model.Time
	do func()
}

func TestAMonthUnattended(t *testing.T) {
	t.Parallel()
	m := &month{
		world: newWorld(t, ""), Rand: rand.New(rand.NewPCG(*monthSeed, 0)), seen: map[string]int{},
		repository: repository{returned: map[string]string{}, unsettled: map[string]landing{}},
		noticed:    map[string]bool{}, resets: map[string]model.Time{}, unready: map[string]bool{}, stubborn: map[string]int{},
	}
	for i := range workers {
		m.workers = append(m.workers, &worker{month: m, agentID: fmt.Sprint("worker", i), host: []string{"codex", "claude"}[i%2]})
	}
	m.must(owner, "goal create", args{"objective": "g", "check": "make test", "daily_turns": dailyTurns, "daily_tokens": dailyTokens, "review_every": 25})
	began := m.now
	for m.now.Sub(began) < model.Duration(*days)*model.Day {
		m.plan()
		m.runToDone()
	}
	spent := m.audit()
	t.Logf("%d Turns, %d launches, %d tokens and %d landings in %s; most tokens in a day %d; %v",
		spent.Turns, len(m.launches), spent.Tokens, len(m.branch), m.now.Sub(began).Round(), m.peak, m.seen)
	m.holds(spent.Turns*30 >= 10_000**days, "the run is long enough", spent)
	for _, event := range []string{
		"lie", "hang", "crashed", "usage_limit", "overloaded", "no_login", "context_full", "orphaned", "died before judging", "died after landing",
		"expired", "stopped midway", "daily-turns", "daily-tokens", "resting", "conflict", "review", "poll", "gate stall", "gate reject",
		"replan no_progress", "replan goal_check", "replan rejection", "replan periodic",
	} {
		m.holds(m.seen[event] > 0, "the run meets every trouble", event)
	}
}

func (m *month) percent(n float64) bool { return m.Float64()*100 < n }

func (m *month) upTo(d model.Duration) model.Duration { return 1 + model.Duration(m.Int64N(int64(d))) }

func (m *month) after(d model.Duration, do func()) {
	at := m.now.Add(d)
	i, _ := slices.BinarySearchFunc(m.agenda, at+1, func(a appointment, at model.Time) int { return int(a.at - at) })
	m.agenda = slices.Insert(m.agenda, i, appointment{at, do})
}

// plan is the owner's next batch of work. It comes only once the Goal is done, so it rescues nothing.
func (m *month) plan() {
	m.trace, m.appetite, m.red = nil, pick[int64](m, mostPerUse/2, mostPerUse*3/4, mostPerUse), m.percent(30)
	m.asleep = false
	var ids []string
	for i := range 100 {
		in := args{"title": fmt.Sprint("work ", i), "check": "make part"}
		switch {
		case m.percent(10):
			delete(in, "check")
		case m.percent(15) && i > 0:
			in["after"] = pick(m, ids...)
		case m.percent(5):
			in["write_scope"] = pick(m, "src", "src/a", "docs")
		case m.percent(2):
			in["not_before"] = m.now.Add(m.upTo(3 * model.Hour))
		case m.percent(3):
			in["until"] = "test -e ready"
		}
		id := m.must(owner, "todo add", in).todoID()
		if ids, m.unready[id] = append(ids, id), in["until"] != nil; m.percent(2) {
			m.stubborn[id] = 2 + m.IntN(5)
		}
	}
}

func (m *month) runToDone() {
	for began := m.now; ; {
		m.holds(m.now.Sub(began) < 10*model.Day, "a batch of work ends")
		wakeAt, done := m.dispatch()
		switch {
		case len(m.agenda) > 0 && (wakeAt == 0 || m.agenda[0].at <= wakeAt):
			next := m.agenda[0]
			m.now, m.agenda = next.at, m.agenda[1:]
			next.do()
		case done:
			return
		default:
			m.holds(wakeAt > m.now, "every wait has an exit", m.status())
			m.now = wakeAt
		}
	}
}

// write is one of a runner's transactions.
func (m *month) write(by model.Actor, fn func(*kernel.Board, *store.Tx)) {
	by.GoalID = "g"
	err := m.env.DB.Write(m.Context(), func(tx *store.Tx) error {
		return kernel.Attending(by, func(b *kernel.Board) error { fn(b, tx); return nil })(tx)
	})
	if err != nil {
		m.Fatal(err)
	}
}

// dispatch hands out Turns and polls until there is nothing to start. A host
// that one idle worker got nothing for has nothing for the others.
func (m *month) dispatch() (wakeAt model.Time, done bool) {
	if m.asleep && (m.wakeAt == 0 || m.now < m.wakeAt) {
		return m.wakeAt, m.done
	}
	m.asleep, m.wakeAt, m.done = true, 0, false
	refused := map[string]bool{}
	for _, w := range m.workers {
		if w.busy || refused[w.host] {
			continue
		}
		m.write(model.Actor{AgentID: w.agentID}, func(b *kernel.Board, tx *store.Tx) {
			if len(refused) == 0 {
				m.runProbes(b)
			}
			d, err := b.Next(kernel.Claim{Host: w.host, Slot: w.agentID})
			m.holds(err == nil, "a claim is answered", err)
			if d.ShouldRun() {
				w.begin(b, tx)
				return
			}
			refused[w.host] = true
			m.wakeAt, m.done = model.Earliest(m.wakeAt, model.Earliest(d.WakeAt, b.NextPoll())), b.Goal.Status == model.GoalDone
			m.heed(d, b, tx, w.host)
		})
	}
	return m.wakeAt, m.done
}

func (m *month) runProbes(b *kernel.Board) {
	for b.PollDue() {
		for _, probe := range b.TakeProbes(workers, false) {
			m.seen["poll"]++
			m.unready[probe.TodoID] = m.percent(90)
			b.RecordPoll(probe, kernel.Reading{Passed: !m.unready[probe.TodoID]})
		}
	}
}

// heed notes why a worker waits. The owner hears of a Gate only when a decision says to ask.
func (m *month) heed(d rule.Decision, b *kernel.Board, tx *store.Tx, host string) {
	if d.Code == model.LimitReached {
		if meter, reached := rule.Reached(b.Meters()); reached {
			m.seen[meter.Flag()]++
		}
	} else if d.WakeAt != 0 && d.WakeAt == b.Goal.Hosts[host].Until {
		m.seen["resting"]++
	}
	if d.Action != rule.Ask {
		return
	}
	for _, gate := range gateRows.All(tx, `WHERE goal_id = 'g' AND status = 'open' ORDER BY seq`) {
		if !m.noticed[gate.ID] {
			m.noticed[gate.ID] = true
			m.seen["gate "+string(gate.Kind)]++
			m.after(m.upTo(pick(m, 10*model.Minute, 10*model.Minute, 2*model.Hour)), func() { m.answer(gate) })
		}
	}
}

var gateRows = store.Table[model.Gate]{Name: "gates"}

func (m *month) answer(gate *model.Gate) {
	command := pick(m, "gate approve", "gate approve", "gate reject")
	m.seen[command]++
	_, err := m.call(owner, command, args{"gate_id": gate.ID})
	m.holds(err == nil || model.Is(err, model.Conflict), "a Gate can be answered, unless it was withdrawn", err)
	if m.asleep = false; command == "gate reject" && gate.Kind.StopsGoal() {
		m.after(m.upTo(model.Hour), func() {
			m.must(owner, "goal resume", nil)
			m.asleep = false
		})
	}
}
