package research

import (
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// State is where an Analysis stands.
type State string

// The states. Only a complete Analysis has a Result, and all keep their usage.
const (
	Running     State = "running"
	Complete    State = "complete"
	Refused     State = "refused" // its answer broke a rule
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // its process ended first
)

// lease is how long an Analysis counts as running with no word from a process on another machine.
const lease = model.Minute

// Analysis is one request to a model about one Pack. It is never repeated automatically.
type Analysis struct {
	ID        string      `json:"analysis_id" db:"analysis_id"`
	GoalID    string      `json:"goal_id" db:"goal_id"`
	PackID    string      `json:"pack_id" db:"pack_id"`
	Method    string      `json:"method" db:"method"`
	Host      string      `json:"host" db:"host"`
	Model     string      `json:"model,omitempty" db:"model"` // empty for the host's own choice
	Language  string      `json:"language" db:"language"`
	State     State       `json:"state" db:"state"`
	Reason    string      `json:"reason,omitempty" db:"reason"`
	Usage     model.Usage `json:"usage" db:"usage"`
	StartedAt model.Time  `json:"started_at" db:"started_at"`
	EndedAt   model.Time  `json:"ended_at" db:"ended_at"`
	Result    *Result     `json:"result,omitempty" db:"result"`
	Answer    string      `json:"refused_answer,omitempty" db:"answer"`
	Stopping  bool        `json:"cancel_requested,omitempty" db:"stopping"`

	Labels     string `json:"labels,omitempty"`
	Historical bool   `json:"historical"` // a source has changed since

	Key       string     `json:"-" db:"reuse_key"` // of all that the result depends on
	Runner    string     `json:"-" db:"runner"`
	ExpiresAt model.Time `json:"-" db:"expires_at"`
}

var analyses = store.Table[Analysis]{Name: "analyses"}

// describe works out what the row cannot say. The Pack must have been checked.
func (a *Analysis) describe(tx *store.Tx, env op.Env, p *Pack) *Analysis {
	home := workspace.FindAt(env.Dir, env.StateDir)
	if local := home.Owns(a.Runner); a.State == Running && (local && !home.Attended(a.ID) || !local && tx.Now >= a.ExpiresAt) {
		a.State, a.Reason = Interrupted, "Its process ended first. The usage is what had been reported by then."
	}
	if a.Historical = p.Changed(); a.Result != nil {
		a.Labels = "model-labelled"
	}
	return a
}

// OneAnalysis is the result of an operation on an Analysis.
type OneAnalysis struct {
	Analysis *Analysis `json:"analysis"`
	Pack     *Pack     `json:"pack"`
	Reused   bool      `json:"reused,omitempty"`
}

func findAnalysis(tx *store.Tx, env op.Env, b *kernel.Board, prefix string) (OneAnalysis, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	found := analyses.All(tx, `WHERE goal_id = $1 AND analysis_id >= $2 AND analysis_id < $3 LIMIT 2`, b.Goal.ID, prefix, prefix+"~")
	if len(found) != 1 {
		return OneAnalysis{}, model.Errorf(model.NotFound, "There is no one analysis %q.", model.Clip(prefix, 40)).Then("See %s.", b.Goal.Command("research status"))
	}
	p := packs.Must(tx, `WHERE pack_id = $1`, found[0].PackID)
	p.check(false)
	return OneAnalysis{Analysis: found[0].describe(tx, env, p), Pack: p}, nil
}

// Status is the result of `research status`: the latest of each, or one Analysis with its Pack.
type Status struct {
	*OneAnalysis
	Packs    []*Pack     `json:"packs,omitzero"`
	Analyses []*Analysis `json:"analyses,omitzero"`
}

type statusInput struct {
	AnalysisID string `json:"analysis_id" arg:"ANALYSIS_ID" help:"read this one whole"`
	Limit      *int64 `json:"limit" help:"most packs to show, with their analyses (default 20)"`
}

func status(call *op.Call, in statusInput) (s Status, err error) {
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, call.By)
		if err != nil {
			return err
		}
		if in.AnalysisID == "" {
			s = survey(tx, call.Env, b, op.Size(in.Limit, 20))
			return nil
		}
		one, err := findAnalysis(tx, call.Env, b, in.AnalysisID)
		s.OneAnalysis = &one
		return err
	})
	return s, err
}

func survey(tx *store.Tx, env op.Env, b *kernel.Board, limit int) Status {
	s := Status{Packs: packs.All(tx, `WHERE goal_id = $1 ORDER BY created_at DESC, pack_id LIMIT $2`, b.Goal.ID, limit), Analyses: []*Analysis{}}
	for _, p := range s.Packs {
		p.check(false)
		for _, a := range analyses.All(tx, `WHERE goal_id = $1 AND pack_id = $2 ORDER BY started_at DESC`, b.Goal.ID, p.ID) {
			s.Analyses = append(s.Analyses, a.describe(tx, env, p))
		}
	}
	return s
}

type cancelInput struct {
	AnalysisID string `json:"analysis_id" arg:"ANALYSIS_ID" required:"true" help:"the analysis's id, or the start of it"`
}

// cancel only asks. The process that runs the Analysis records how it really ended.
func cancel(call *op.Call, in cancelInput) (OneAnalysis, error) {
	return op.Commit(call, func(tx *store.Tx) (OneAnalysis, error) {
		b, err := kernel.Open(tx, call.By)
		if err != nil {
			return OneAnalysis{}, err
		}
		one, err := findAnalysis(tx, call.Env, b, in.AnalysisID)
		if err == nil && one.Analysis.State == Running {
			one.Analysis.Stopping = true
			analyses.Update(tx, one.Analysis)
			b.Tell("research.cancelling", one.Analysis.ID, "")
		}
		return one, err
	})
}
