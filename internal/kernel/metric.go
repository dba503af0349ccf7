package kernel

import (
	"cmp"
	"strings"

	"yomp/internal/guard"
	"yomp/internal/model"
)

const defaultPatience = 5

// Measuring are the flags that make a Goal a measured one.
type Measuring struct {
	Measure  *string       `json:"measure" help:"shell command whose last line has the number to improve; only a measured gain lands; \"\" for none"`
	Lower    *bool         `json:"lower" help:"a lower number is better"`
	Higher   *bool         `json:"higher" help:"a higher number is better"`
	Target   *model.Target `json:"target" help:"the number at which the Goal is done; \"\" for none"`
	Patience *int64        `json:"patience" help:"attempts in a row without a gain that end a measured Goal (default 5)"`
}

// setMetric applies the flags. Nothing that was measured carries over to another command or direction.
func (b *Board) setMetric(in Measuring) error {
	if in == (Measuring{}) {
		return nil
	}
	old := model.Known(b.Goal.Metric)
	m, err := in.over(old)
	switch {
	case err != nil:
		return err
	case aims(&m) == aims(&old):
		return nil
	case !b.by.IsOwner():
		return b.ownerOnly("set --measure, --lower, --higher, --target or --patience")
	case m.Command == "":
		b.Goal.Metric = nil
		return nil
	case m.Command != old.Command || m.Direction != old.Direction:
		m = model.Metric{Command: m.Command, Direction: m.Direction, Target: m.Target, Patience: m.Patience}
	case figure(m.Target) != figure(old.Target):
		m.Misses = 0
	}
	b.Goal.Metric = &m
	return nil
}

// over lays the flags over a Metric, and checks the whole.
func (in Measuring) over(m model.Metric) (model.Metric, error) {
	if m.Command = strings.TrimSpace(*cmp.Or(in.Measure, &m.Command)); m.Command == "" {
		if in.Measure = nil; in != (Measuring{}) {
			return m, model.Errorf(model.Invalid, "--lower, --higher, --target and --patience are for a measured Goal.").Then("Give --measure with a command that prints the number.")
		}
		return model.Metric{}, nil
	}
	var unmet model.Unmet
	if err := guard.Validate(m.Command); err != nil {
		unmet.Add(model.Errorf(model.Invalid, "The measuring command %q cannot start: %s.", model.Clip(m.Command, 80), strings.Replace(err.Error(), "the check", "it", 1)).Then("Correct its quoting."))
	}
	switch lower, higher := model.Known(in.Lower), model.Known(in.Higher); {
	case lower && higher, !lower && !higher && m.Direction == "":
		unmet.Add(model.Errorf(model.Invalid, "It is not clear which way the number should go.").Then("Give one of --lower and --higher."))
	case lower:
		m.Direction = model.Lower
	case higher:
		m.Direction = model.Higher
	}
	if in.Target != nil {
		m.Target = in.Target.Number()
	}
	if m.Patience = *cmp.Or(in.Patience, new(cmp.Or(m.Patience, defaultPatience))); m.Patience < 1 {
		unmet.Add(model.Errorf(model.Invalid, "A measured Goal needs at least one attempt.").Then("Give --patience 1 or more."))
	}
	return m, unmet.Err()
}

// aim is what the owner has chosen of a Metric.
type aim struct {
	command   string
	direction model.Better
	target    optional
	patience  int64
}

type optional struct {
	set   bool
	value float64
}

func figure(x *float64) optional { return optional{x != nil, model.Known(x)} }

// aims takes nil.
func aims(metric *model.Metric) aim {
	m := model.Known(metric)
	return aim{m.Command, m.Direction, figure(m.Target), m.Patience}
}
