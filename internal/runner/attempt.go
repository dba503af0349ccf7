package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// mostTurns is how long an agent can hold one attempt back from being measured.
const mostTurns = 3

// survey measures the tip, unless the Metric's best is that commit under today's conditions.
func (w *worker) survey(ctx context.Context, terms kernel.Terms, tip git.Commit) (baseline *model.Measurement, err error) {
	defer w.doing("")
	g := &gauge{worker: w, terms: terms}
	scripts, err := g.scripts(tip)
	if best := terms.Goal.Metric.Best; err != nil || best != nil && best.Commit == tip.ID && best.Conditions == g.conditions(scripts) {
		return nil, err
	}
	baseline, err = g.baseline(ctx, tip, g.conditions(scripts))
	return baseline, blameless(err)
}

// calibrate makes sure that the Metric's best is the tip's. The caller holds the landing lock.
func (t *turn) calibrate(ctx context.Context, tip git.Commit) error {
	baseline, err := t.survey(ctx, t.terms, tip)
	if err != nil || baseline == nil {
		return err
	}
	t.Display.Line(t.tagged("  The branch or the conditions are new, so the baseline is " + baseline.String() + "."))
	return t.record(func(tx *store.Tx, b *kernel.Board) error {
		err := cmp.Or(mayGoOn(b), b.Stand(t.terms))
		if err == nil {
			measure.Begin(tx, b, baseline)
			t.terms.Goal = b.Goal
		}
		return err
	})
}

// record writes as the Turn, beside the kernel too.
func (t *turn) record(fn func(*store.Tx, *kernel.Board) error) error {
	return t.DB.Write(context.Background(), func(tx *store.Tx) error {
		return kernel.Attending(t.actor(), func(b *kernel.Board) error { return fn(tx, b) })(tx)
	})
}

// needless brings the best up to date before a launch, and ends the Turn if the search is over.
func (t *turn) needless(ctx context.Context) (over bool, err error) {
	if t.terms.Goal.Metric == nil {
		return false, nil
	}
	unlock, err := t.queueToLand(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	var tip git.Commit
	for err = errMoved; model.Is(err, model.Stale); {
		err = t.read(t.actor(), func(b *kernel.Board) error {
			t.terms = b.Terms(b.Todo(t.TodoID))
			return nil
		})
		if err == nil {
			tip, err = t.tip()
		}
		if err == nil && t.terms.Goal.Metric != nil {
			err = t.calibrate(ctx, tip)
		}
	}
	if err != nil {
		return false, err
	}
	check, err := t.check(ctx, tip, t.terms.Goal.Check, t.terms.Goal.CheckTimeout)
	if err == nil {
		err = t.live(func(b *kernel.Board) { over = b.Needless(check) })
	}
	return over, err
}

// contend measures the candidate, if nothing else has ruled it out.
func (w *weighing) contend(ctx context.Context) error {
	if !rule.Judge(w.evidence).Unmeasured {
		return nil
	}
	if err := w.calibrate(ctx, w.tip); err != nil {
		return err
	}
	g, a := &gauge{worker: w.worker, terms: w.terms}, w.evidence.Attempt
	before, err := g.scripts(w.tip)
	if err != nil {
		return err
	}
	after, err := g.scripts(w.candidate)
	switch {
	case err != nil:
		return err
	case maps.Equal(before, after):
		a.Measurement, err = g.contest(ctx, w.tip, w.candidate)
	case w.approved(before, after):
		a.Measurement, err = g.baseline(ctx, w.candidate, g.conditions(after))
	default:
		a.Measurement, a.Trouble = new(model.Measurement), "It changes the scripts that measure it, so no number of its own could be compared."
	}
	if bad, ok := errors.AsType[*misreading](err); ok && bad.commit != w.tip {
		// The attempt is to blame only if the best still gives a number.
		a.Measurement, a.Trouble, a.Failure, g.unit = new(model.Measurement), bad.cause, bad.result, nil
		_, err = g.take(ctx, w.tip, model.Conditions{}, func() (m model.Measurement, err error) {
			_, err = g.sampler(ctx, w.tip)()
			return m, err
		})
	}
	return blameless(err)
}

// approved reports whether the owner has let a change to one of the measuring scripts through.
func (w *weighing) approved(before, after map[string]string) bool {
	for name, digest := range after {
		covers := func(approval string) bool {
			return strings.HasPrefix(approval, name+" ") && strings.HasSuffix(approval, " "+digest)
		}
		if digest != before[name] && slices.ContainsFunc(w.terms.Approved, covers) {
			return true
		}
	}
	return false
}

// outcome is the Measurement to keep of an attempt that ends. A ref keeps a rejected one's commit.
func (w *weighing) outcome(ruling rule.Ruling) (*model.Measurement, error) {
	a := w.evidence.Attempt
	switch {
	case a != nil && ruling.Outcome == model.Complete:
		return a.Measurement, nil
	case !ruling.Discard || w.evidence.Empty:
		return nil, nil
	}
	m := model.Known(a.Measurement)
	if m.Value == nil {
		g := &gauge{worker: w.worker, terms: w.terms}
		scripts, err := g.scripts(w.candidate)
		if err != nil {
			return nil, err
		}
		m = model.Measurement{Commit: w.candidate.ID, Samples: []float64{}, Conditions: g.conditions(scripts)}
	}
	m.Status = model.StandsRejected
	return &m, w.repo.Keep(model.WorkRef(w.GoalID, w.TodoID)+"-rejected", m.Commit)
}
