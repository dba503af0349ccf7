package model

import "math"

// Tokens counts the four kinds of token. Input never includes cached tokens.
type Tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Output     int64 `json:"output_tokens"`
}

// Total is what spend and the token limits count.
func (t Tokens) Total() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

// Plus adds kind to kind.
func (t Tokens) Plus(o Tokens) Tokens {
	return Tokens{t.Input + o.Input, t.CacheRead + o.CacheRead, t.CacheWrite + o.CacheWrite, t.Output + o.Output}
}

// Usage is what one Turn cost. Nil means unknown, which is not zero.
type Usage struct {
	Tokens *Tokens  `json:"tokens"`
	USD    *float64 `json:"usd"`
}

// AddUSD adds dollars without the binary noise that would show in a total.
func AddUSD(a, b float64) float64 { return math.Round((a+b)*1e9) / 1e9 }

// Amounts spells the known parts of a usage.
func (u Usage) Amounts() (amounts []string) {
	if u.Tokens != nil {
		amounts = append(amounts, Plural(u.Tokens.Total(), "token"))
	}
	if u.USD != nil {
		amounts = append(amounts, UnitUSD.Amount(*u.USD))
	}
	return amounts
}

// Spend is what one Turn that has ended cost.
func (t *Turn) Spend() Spend {
	spend := Spend{Turns: 1, Time: t.EndedAt.Sub(t.StartedAt), USD: t.Usage.USD, Unmeasured: 1}
	if t.Usage.Tokens != nil {
		spend.Tokens, spend.Unmeasured = new(t.Usage.Tokens.Total()), 0
	}
	return spend
}
