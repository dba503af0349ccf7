package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Better is the way in which a Metric improves.
type Better string

// The directions.
const (
	Lower  Better = "lower"
	Higher Better = "higher"
)

// Gain is how much better one value is than another.
func (b Better) Gain(from, to float64) float64 {
	if b == Lower {
		return from - to
	}
	return to - from
}

// Metric is the number that a measured Goal improves, and how that stands.
type Metric struct {
	Command   string   `json:"command"`
	Direction Better   `json:"direction"`
	Target    *float64 `json:"target"`
	Patience  int64    `json:"patience"` // how many Misses end the search

	Best   *Measurement `json:"best"` // of the branch's tip, under the latest conditions
	Start  *float64     `json:"baseline"`
	Gains  int64        `json:"gains"`
	Misses int64        `json:"misses"` // attempts in a row that did not land
	// Spread is the widest that runs of Best have ranged in one sitting. Zero means that they never differed.
	Spread float64 `json:"spread"`
	Passes string  `json:"passes,omitempty"` // the Goal's check, once Best has passed it
	Ending string  `json:"ending,omitempty"` // how the search ended
}

// Reached reports whether the best so far is at the target or beyond.
func (m *Metric) Reached() bool {
	return m.Target != nil && m.Best != nil && m.Direction.Gain(*m.Target, *m.Best.Value) >= 0
}

// Aim says which way is better, and how far to go.
func (m *Metric) Aim() string {
	if m.Target == nil {
		return string(m.Direction) + " is better"
	}
	return fmt.Sprintf("%s is better; the target is %s", m.Direction, Figure(*m.Target))
}

// Conditions are what a number depends on, apart from its commit. Only under equal ones are two compared.
type Conditions struct {
	Command   string `json:"command"`
	Direction Better `json:"direction"`
	Scripts   string `json:"scripts,omitempty"` // a digest of the pinned scripts that the command runs
	Setup     string `json:"setup,omitempty"`   // the owner's own set-up command
	Machine   string `json:"machine"`
}

// Standing is what became of a measured commit.
type Standing string

// The standings.
const (
	StandsBaseline Standing = "baseline"
	StandsLanded   Standing = "landed"
	StandsRejected Standing = "rejected"
)

// Measurement is a commit's number. An attempt that gave none has a nil Value.
type Measurement struct {
	Status     Standing   `json:"status"`
	Commit     string     `json:"commit"`
	Value      *float64   `json:"value"` // the median of Samples
	Unit       string     `json:"unit,omitempty"`
	Noise      *float64   `json:"noise"` // how far one run typically strays
	Samples    []float64  `json:"samples"`
	Against    *Rival     `json:"against,omitempty"`
	Conditions Conditions `json:"conditions"`
}

// Rival is the best so far, as measured again beside an attempt.
type Rival struct {
	Commit  string    `json:"commit"`
	Value   float64   `json:"value"`
	Samples []float64 `json:"samples"`
	Gain    float64   `json:"gain"` // the attempt's: the median over the pairs of runs
}

// Spread is how widely some runs range.
func Spread(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Max(samples) - slices.Min(samples)
}

// Amount spells a value with the Measurement's unit.
func (m *Measurement) Amount(value float64) string {
	return strings.TrimSpace(Figure(value) + " " + m.Unit)
}

func (m *Measurement) String() string {
	if m.Value == nil {
		return "no number"
	}
	return fmt.Sprintf("%s (noise %s, %s)", m.Amount(*m.Value), rounded(*m.Noise, 2), Plural(len(m.Samples), "run"))
}

// Figure spells a measured number.
func Figure(x float64) string { return rounded(x, 6) }

// rounded keeps some significant digits, and all of those before the point.
func rounded(x float64, digits int) string {
	if math.Abs(x) >= math.Pow10(digits) {
		x = math.Round(x)
	} else {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it was just formatted
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Target is a flag's number, which unlike an amount may be negative, or "" for none.
type Target string

// UnmarshalJSON also takes a bare number.
func (t *Target) UnmarshalJSON(data []byte) error {
	if *t = Target(strings.Trim(string(data), `" `)); *t != "" && t.Number() == nil {
		return Errorf(Invalid, "%s is not a number.", Clip(string(data), 40)).Then("Give one such as 0.25, in the unit that the measuring command prints.")
	}
	return nil
}

// Number is nil for none.
func (t Target) Number() *float64 {
	x, err := strconv.ParseFloat(string(t), 64)
	if err != nil || math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
