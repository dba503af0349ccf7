// Package measure decides whether one commit beats another by a noisy number, and
// keeps what a measured Goal has tried. It starts no process.
package measure

import (
	"math"
	"slices"

	"yomp/internal/model"
)

const (
	baselineRuns = 5
	fewestPairs  = 3
	mostPairs    = 30

	// A contest is a bet on the attempt to win each pair, whose order is drawn by lot. If the
	// commits are alike, the stake reaches convincing less than once in that many contests,
	// however the noise is shaped or drifts, and however often one looks.
	won, tied, lost = 1.8, 0.7, 0.2
	convincing      = 1000
	hopeless        = 0.01
)

// Sampler takes one run's number.
type Sampler func() (float64, error)

// Baseline measures one commit, after a run that only warms caches.
func Baseline(sample Sampler) (m model.Measurement, err error) {
	runs := make([]float64, 1+baselineRuns)
	for i := range runs {
		if runs[i], err = sample(); err != nil {
			return m, err
		}
	}
	runs = runs[1:]
	return model.Measurement{Status: model.StandsBaseline, Value: new(median(runs)), Noise: new(deviation(runs)), Samples: runs}, nil
}

// Contest sets an attempt against the best so far. Both are measured afresh, in
// pairs, so that no lucky number from the past stands in a true gain's way.
type Contest struct {
	Direction     model.Better
	Best, Attempt Sampler
	Spread        float64     // the widest that the best's runs have ranged before
	Toss          func() bool // a fair coin
}

// Run takes as many pairs as the answer needs.
func (c Contest) Run() (m model.Measurement, err error) {
	if c.Spread > 0 { // a number that never varies has no caches to warm
		if _, err := c.Attempt(); err != nil {
			return m, err
		}
	}
	var best, attempt, gains []float64
	for stake := 1.0; m.Status == ""; {
		old, now, err := c.pair()
		if err != nil {
			return model.Measurement{}, err
		}
		best, attempt, gains = append(best, old), append(attempt, now), append(gains, c.Direction.Gain(old, now))
		stake *= payout(c.Direction.Gain(old, now))
		// What drifts cancels within a pair, whose difference holds the noise of two runs.
		gain, noise := median(gains), deviation(gains)/math.Sqrt2
		m = model.Measurement{Value: new(median(attempt)), Noise: &noise, Samples: attempt, Against: &model.Rival{Value: median(best), Samples: best, Gain: gain}}

		widest := max(c.Spread, model.Spread(best), model.Spread(attempt))
		switch {
		case len(gains) < fewestPairs:
		case gain > noise && (stake >= convincing || c.gap(best, attempt) > 2*widest):
			m.Status = model.StandsLanded
		case widest == 0 || stake < hopeless || len(gains) == mostPairs:
			m.Status = model.StandsRejected
		}
	}
	return m, nil
}

func (c Contest) pair() (best, attempt float64, err error) {
	if c.Toss() {
		return both(c.Best, c.Attempt)
	}
	attempt, best, err = both(c.Attempt, c.Best)
	return best, attempt, err
}

func both(first, second Sampler) (a, b float64, err error) {
	if a, err = first(); err == nil {
		b, err = second()
	}
	return a, b, err
}

func payout(gain float64) float64 {
	switch {
	case gain > 0:
		return won
	case gain < 0:
		return lost
	}
	return tied
}

// gap is how far the attempt's worst run is ahead of the best's best one.
func (c Contest) gap(best, attempt []float64) float64 {
	return min(c.Direction.Gain(slices.Min(best), slices.Max(attempt)), c.Direction.Gain(slices.Max(best), slices.Min(attempt)))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// deviation estimates a standard deviation from the median absolute one, which outliers do not move.
func deviation(values []float64) float64 {
	centre, distances := median(values), make([]float64, len(values))
	for i, value := range values {
		distances[i] = math.Abs(value - centre)
	}
	return 1.4826 * median(distances)
}
