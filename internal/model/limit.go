package model

import (
	"fmt"
	"strconv"
	"strings"
)

// Limits bound what a Goal may spend, in total and in any 24 hours. Nil is no limit.
type Limits struct {
	MaxTurns    *int64    `json:"max_turns" help:"most Turns in all"`
	MaxTokens   *int64    `json:"max_tokens" help:"most tokens in all, cached ones included"`
	MaxUSD      *float64  `json:"max_usd" help:"most dollars in all"`
	MaxTime     *Duration `json:"max_time" help:"most time spent in Turns"`
	DailyTurns  *int64    `json:"daily_turns" help:"most Turns in any 24 hours (default 200)"`
	DailyTokens *int64    `json:"daily_tokens" help:"most tokens in any 24 hours"`
	DailyUSD    *float64  `json:"daily_usd" help:"most dollars in any 24 hours"`
	DailyTime   *Duration `json:"daily_time" help:"most time spent in Turns in any 24 hours"`
}

// Spend is what a Goal's Turns cost. Tokens and USD stay nil until a host reports them.
type Spend struct {
	Turns      int64    `json:"turns"`
	Tokens     *int64   `json:"tokens"`
	USD        *float64 `json:"usd"`
	Time       Duration `json:"time"`
	Unmeasured int64    `json:"unmeasured_turns"` // Turns that reported no tokens
}

// Shown is the spend as users read it: with no Turn ended or running, it is known to be zero.
func (s Spend) Shown(running bool) Spend {
	if s.Turns == 0 && !running && s.Tokens == nil && s.USD == nil {
		s.Tokens, s.USD = new(int64), new(float64)
	}
	return s
}

func (s Spend) String() string {
	if s.Turns == 0 && Known(s.Tokens) == 0 {
		return "nothing"
	}
	tokens, usd := "tokens unknown", "cost unknown"
	if s.Tokens != nil {
		if tokens = Plural(*s.Tokens, "token"); s.Unmeasured > 0 {
			tokens += " (unknown for " + Plural(s.Unmeasured, "Turn") + ")"
		}
	}
	if s.USD != nil {
		usd = UnitUSD.Amount(*s.USD)
	}
	if s.Turns == 0 {
		return tokens + ", " + usd // the first Turn is still running
	}
	return fmt.Sprintf("%s, %s, %s, %s", Plural(s.Turns, "Turn"), s.Time.Round(), tokens, usd)
}

// Plus adds what is known of another spend.
func (s Spend) Plus(o Spend) Spend {
	s.Turns, s.Time, s.Unmeasured = s.Turns+o.Turns, s.Time+o.Time, s.Unmeasured+o.Unmeasured
	if o.Tokens != nil {
		s.Tokens = new(Known(s.Tokens) + *o.Tokens)
	}
	if o.USD != nil {
		s.USD = new(AddUSD(Known(s.USD), *o.USD))
	}
	return s
}

// Tally is the known part of a spend.
func (s Spend) Tally() Tally {
	return Tally{s.Turns, Known(s.Tokens), Known(s.USD), s.Time, s.Unmeasured}
}

// Known reads an unknown number as zero, for sums of what is known.
func Known[T any](value *T) (known T) {
	if value != nil {
		known = *value
	}
	return known
}

// Tally is an amount of each Unit.
type Tally struct {
	Turns, Tokens int64
	USD           float64
	Time          Duration
	Unmeasured    int64
}

// Unit is what a limit counts.
type Unit string

// The units.
const (
	UnitTurns  Unit = "turns"
	UnitTokens Unit = "tokens"
	UnitUSD    Unit = "usd"
	UnitTime   Unit = "time"
)

// Value spells an amount as a flag takes it.
func (u Unit) Value(amount float64) string {
	if u == UnitTime {
		return Duration(amount).String()
	}
	return strconv.FormatFloat(AddUSD(amount, 0), 'f', -1, 64)
}

// Amount spells an amount for people.
func (u Unit) Amount(amount float64) string {
	switch u {
	case UnitTurns:
		return Plural(int64(amount), "Turn")
	case UnitTokens:
		return Plural(int64(amount), "token")
	case UnitUSD:
		if 0 < amount && amount < 0.1 {
			return fmt.Sprintf("$%.4f", amount)
		}
		return fmt.Sprintf("$%.2f", amount)
	default:
		return Duration(amount).Round().String()
	}
}

// Meter is one limit beside what counts against it.
type Meter struct {
	Unit        Unit
	Daily       bool
	Limit, Used float64
}

// Flag names the limit as the command line does.
func (m Meter) Flag() string {
	if m.Daily {
		return "daily-" + string(m.Unit)
	}
	return "max-" + string(m.Unit)
}

// Setting names the limit as JSON does.
func (m Meter) Setting() string { return strings.ReplaceAll(m.Flag(), "-", "_") }

// Reached reports whether nothing is left.
func (m Meter) Reached() bool { return m.Used >= m.Limit }

func (m Meter) String() string {
	if m.Daily {
		return m.Unit.Amount(m.Limit) + " a day"
	}
	return m.Unit.Amount(m.Limit)
}

// Meters lists the limits that are set, totals first.
func (l Limits) Meters(total, today Tally) []Meter {
	var meters []Meter
	meters = meter(meters, UnitTurns, false, l.MaxTurns, total.Turns)
	meters = meter(meters, UnitTokens, false, l.MaxTokens, total.Tokens)
	meters = meter(meters, UnitUSD, false, l.MaxUSD, total.USD)
	meters = meter(meters, UnitTime, false, l.MaxTime, total.Time)
	meters = meter(meters, UnitTurns, true, l.DailyTurns, today.Turns)
	meters = meter(meters, UnitTokens, true, l.DailyTokens, today.Tokens)
	meters = meter(meters, UnitUSD, true, l.DailyUSD, today.USD)
	return meter(meters, UnitTime, true, l.DailyTime, today.Time)
}

func meter[N ~int64 | ~float64](meters []Meter, unit Unit, daily bool, limit *N, used N) []Meter {
	if limit == nil {
		return meters
	}
	return append(meters, Meter{unit, daily, float64(*limit), float64(used)})
}
