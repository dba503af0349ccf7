package measure

import (
	"math"
	"math/rand/v2"
	"testing"

	"yomp/internal/model"
)

// noises give what a machine adds to its nth run. Each has a scale of about one.
var noises = map[string]func(r *rand.Rand, n float64) float64{
	"normal":      func(r *rand.Rand, _ float64) float64 { return r.NormFloat64() },
	"heavy tails": func(r *rand.Rand, _ float64) float64 { return math.Tan(math.Pi * (r.Float64() - 0.5)) },
	"stalls":      func(r *rand.Rand, _ float64) float64 { return r.NormFloat64() + 200*float64(r.IntN(20)/19) },
	"warming":     func(r *rand.Rand, n float64) float64 { return r.NormFloat64() - n/2 },
	"waves":       func(r *rand.Rand, n float64) float64 { return r.NormFloat64() + 20*math.Sin(n/20) },
	"two modes":   func(r *rand.Rand, _ float64) float64 { return r.NormFloat64()/100 + 2*float64(r.IntN(2)) },
	"coarse":      func(r *rand.Rand, _ float64) float64 { return -float64(r.IntN(4) / 3) },
	"alternating": func(_ *rand.Rand, n float64) float64 { return 2 * math.Mod(n, 2) },
}

// search is a Goal on a simulated machine, where lower is better.
type search struct {
	random       *rand.Rand
	noise        func(*rand.Rand, float64) float64
	runs         int
	best, spread float64
}

func begin(seed int, noise func(*rand.Rand, float64) float64) *search {
	s := &search{random: rand.New(rand.NewPCG(uint64(seed), 19)), noise: noise, best: 1000}
	baseline, _ := Baseline(s.sampler(s.best))
	s.spread = model.Spread(baseline.Samples)
	return s
}

func (s *search) sampler(truth float64) Sampler {
	return func() (float64, error) {
		s.runs++
		return truth + s.noise(s.random, float64(s.runs)), nil
	}
}

// try reports whether a change with a true gain lands.
func (s *search) try(gain float64) bool {
	m, _ := Contest{model.Lower, s.sampler(s.best), s.sampler(s.best - gain), s.spread, func() bool { return s.random.IntN(2) == 0 }}.Run()
	if m.Status == model.StandsLanded {
		s.best, s.spread = s.best-gain, model.Spread(m.Samples)
	} else {
		s.spread = max(s.spread, model.Spread(m.Against.Samples))
	}
	return m.Status == model.StandsLanded
}

func TestFiftyNoOpsKeepAlmostNoneAndBlockNoTrueGain(t *testing.T) {
	const searches = 200
	for name, noise := range noises {
		kept, gains, losses, runs := 0, 0, 0, 0
		for seed := range searches {
			s := begin(seed, noise)
			for range 50 {
				if s.try(0) {
					kept++
				}
			}
			if runs += s.runs; s.try(10) {
				gains++
			}
			if s.try(-3) {
				losses++
			}
		}
		t.Logf("%-12s of %d no-ops %d landed, at %d runs each; of %d gains %d; of as many regressions %d", name, 50*searches, kept, runs/50/searches, searches, gains, losses)
		if kept > 50*searches/500 || gains < searches*9/10 || losses > 0 {
			t.Errorf("%s: too many errors", name)
		}
	}
}

func TestAGainMustExceedTheNoise(t *testing.T) {
	for gain, bounds := range map[float64][2]int{0.3: {0, 15}, 1: {0, 250}, 2: {400, 500}, 3: {495, 500}} {
		landed := 0
		for seed := range 500 {
			if begin(seed, noises["normal"]).try(gain) {
				landed++
			}
		}
		if t.Logf("a gain of %v times the noise landed %d times of 500", gain, landed); landed < bounds[0] || landed > bounds[1] {
			t.Errorf("want %v", bounds)
		}
	}
}

func TestPlainAnswersTakeFewRuns(t *testing.T) {
	exact := func(*rand.Rand, float64) float64 { return 0 }
	for _, c := range []struct {
		noise func(*rand.Rand, float64) float64
		gain  float64
		runs  int
	}{{exact, 0.001, 6}, {exact, 0, 6}, {exact, -1, 6}, {noises["normal"], 100, 7}, {noises["normal"], -100, 7}} {
		s := begin(1, c.noise)
		s.runs = 0
		if landed := s.try(c.gain); landed != (c.gain > 0) || s.runs != c.runs {
			t.Errorf("a gain of %v: landed is %v after %d runs, want %d", c.gain, landed, s.runs, c.runs)
		}
	}
}
