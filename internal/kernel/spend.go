package kernel

import (
	"fmt"

	"yomp/internal/model"
	"yomp/internal/store"
)

// RecordUsage sets a Turn's usage so far, and adds the difference to the Goal's
// spend. So repeating it is harmless, and money spent by a Turn that has since
// expired still counts.
func (b *Board) RecordUsage(usage model.Usage) {
	turn, spent := b.Turn, &b.Goal.Spent
	if usage.Tokens != nil {
		if turn.Usage.Tokens == nil && turn.Outcome != "" && counts(turn) {
			spent.Unmeasured--
		}
		spent.Tokens = new(model.Known(spent.Tokens) + usage.Tokens.Total() - model.Known(turn.Usage.Tokens).Total())
		turn.Usage.Tokens = usage.Tokens
	}
	if usage.USD != nil {
		spent.USD = new(model.AddUSD(model.Known(spent.USD), *usage.USD-model.Known(turn.Usage.USD)))
		turn.Usage.USD = usage.USD
	}
	turns.Update(b.tx, turn)
	b.mark(b.tx.Now)
}

// LatestTurn is the caller's, live or not. It is nil if there has been none.
func (b *Board) LatestTurn() *model.Turn {
	if b.Turn != nil {
		return b.Turn
	}
	return turns.First(b.tx, `WHERE goal_id = $1 AND agent_id = $2 ORDER BY seq DESC`, b.Goal.ID, b.by.Name())
}

// AddTokens charges the caller's latest Turn with what its thread has used since.
func (b *Board) AddTokens(tokens model.Tokens) {
	held := b.Turn
	if b.Turn = b.LatestTurn(); b.Turn != nil {
		b.RecordUsage(model.Usage{Tokens: new(model.Known(b.Turn.Usage.Tokens).Plus(tokens))})
	}
	b.Turn = held
}

// StopIfUnmetered stops a Goal whose token or dollar limit cannot hold, because
// the caller's Turn ran and did not report what that limit counts.
func (b *Board) StopIfUnmetered() {
	turn, spent := b.Turn, b.Goal.Spent
	for _, meter := range b.Meters() {
		// A Turn that was cut short is excused if others did report.
		silent := meter.Unit == model.UnitTokens && turn.Usage.Tokens == nil && (spent.Tokens == nil || b.Goal.Streak.Crashes == 0) ||
			meter.Unit == model.UnitUSD && turn.Usage.USD == nil && (spent.USD == nil || b.Goal.Streak.Crashes == 0)
		if silent && (turn.Commit != "" || turn.Kind == model.KindRequest) && counts(turn) && turn.Outcome != model.Interrupted {
			b.Stop(fmt.Sprintf("The host reported no usage in %s, so the limit of %s cannot hold. Have it report (a command prints yomp_usage lines), or lift the limit with %s.",
				meter.Unit, meter, b.Goal.Command("goal configure --no-limit %s", meter.Flag())))
		}
	}
}

func counts(turn *model.Turn) bool { return !turn.Free && turn.Outcome != model.Cancelled }

// charge counts a Turn that has ended. An expired one counts from its expiry,
// however late that is noticed.
func (b *Board) charge(turn *model.Turn) {
	if !counts(turn) {
		return
	}
	lastSeen := b.tx.Now
	if lastSeen >= turn.ExpiresAt {
		lastSeen = turn.ExpiresAt.Add(-turn.TTL)
	}
	spent := &b.Goal.Spent
	spent.Turns++
	spent.Time += max(lastSeen.Sub(turn.StartedAt), 0)
	if turn.Usage.Tokens == nil {
		spent.Unmeasured++
	}
	b.mark(min(b.tx.Now, turn.ExpiresAt))
}

// mark is the running totals at one time.
type mark struct {
	at model.Time
	model.Tally
}

func (b *Board) mark(at model.Time) {
	total := b.Goal.Spent.Tally()
	if !b.tx.Writable {
		b.unmarked = append(b.unmarked, mark{at, total})
		return
	}
	b.tx.Exec(`INSERT INTO spend (goal_id, at, turns, tokens, usd, time, unmeasured) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (goal_id, at) DO UPDATE SET turns = excluded.turns, tokens = excluded.tokens, usd = excluded.usd, time = excluded.time, unmeasured = excluded.unmeasured`,
		b.Goal.ID, at, total.Turns, total.Tokens, total.USD, total.Time, total.Unmeasured)
}

// Meters are the Goal's limits. Each live Turn counts as spent, so that workers
// cannot overdraw together.
func (b *Board) Meters() []model.Meter {
	total := b.reserved()
	return b.Goal.Limits.Meters(total, b.since(b.tx.Now.Add(-model.Day), total))
}

// since is the part of a total that was added after a time.
func (b *Board) since(at model.Time, total model.Tally) model.Tally {
	old := b.totalAt(at)
	return model.Tally{
		Turns: total.Turns - old.Turns, Tokens: total.Tokens - old.Tokens, USD: model.AddUSD(total.USD, -old.USD), Time: total.Time - old.Time,
		Unmeasured: max(total.Unmeasured-old.Unmeasured, 0), // a Turn's tokens can come in after its end
	}
}

func (b *Board) totalAt(at model.Time) (total model.Tally) {
	b.tx.Each(`SELECT turns, tokens, usd, time, unmeasured FROM spend WHERE goal_id = $1 AND at <= $2 ORDER BY at DESC LIMIT 1`,
		[]any{b.Goal.ID, at}, []any{&total.Turns, &total.Tokens, &total.USD, &total.Time, &total.Unmeasured}, func() {})
	for _, m := range b.unmarked {
		if m.at <= at {
			total = m.Tally
		}
	}
	return total
}

func (b *Board) reserved() model.Tally {
	total := b.Goal.Spent.Tally()
	total.Turns += b.Goal.Todos.Running
	if limits := b.Goal.Limits; b.Goal.Todos.Running > 0 && (limits.MaxTime != nil || limits.DailyTime != nil) {
		total.Time += store.Value[model.Duration](b.tx, `SELECT CAST(coalesce(sum($2 - started_at), 0) AS BIGINT) FROM turns
			WHERE goal_id = $1 AND outcome = '' AND free = 0 AND expires_at > $2`, b.Goal.ID, b.tx.Now)
	}
	return total
}

// relief is when enough spend will have aged out of every daily limit that is
// reached. It is zero if waiting alone will not do.
func (b *Board) relief(meters []model.Meter) (when model.Time) {
	for _, meter := range meters {
		switch {
		case !meter.Daily || !meter.Reached():
		case meter.Limit == 0:
			return 0
		default:
			excess := model.AddUSD(amount(b.reserved(), meter.Unit), -meter.Limit)
			when = max(when, b.passed(meter.Unit, excess).Add(model.Day))
		}
	}
	return when
}

// passed is when, in the last 24 hours, a running total first rose above a level.
func (b *Board) passed(unit model.Unit, level float64) model.Time {
	at := store.Value[model.Time](b.tx, `SELECT at FROM spend WHERE goal_id = $1 AND at > $2 AND `+string(unit)+` > CAST($3 AS DOUBLE PRECISION) ORDER BY at LIMIT 1`,
		b.Goal.ID, b.tx.Now.Add(-model.Day), level)
	if at != 0 {
		return at
	}
	for _, m := range b.unmarked {
		if amount(m.Tally, unit) > level {
			return m.at
		}
	}
	return b.tx.Now // live Turns fill the limit, and have yet to be counted
}

func amount(tally model.Tally, unit model.Unit) float64 {
	switch unit {
	case model.UnitTurns:
		return float64(tally.Turns)
	case model.UnitTokens:
		return float64(tally.Tokens)
	case model.UnitTime:
		return float64(tally.Time)
	}
	return tally.USD
}
