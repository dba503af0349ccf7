package research

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"yomp/internal/brief"
	"yomp/internal/explore"
	"yomp/internal/kernel"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/view"
)

// Export is all of a Goal's research, word for word: every version of each record, the analyses, and the packs with their sources.
type Export struct {
	GoalID   string            `json:"goal_id"`
	Records  []*explore.Record `json:"records,omitzero"`
	Analyses []*Analysis       `json:"analyses,omitzero"`
	Packs    []*Pack           `json:"packs,omitzero"`
	Markdown string            `json:"markdown,omitempty"`
}

type exportInput struct {
	Markdown bool `json:"markdown" help:"write it as a Markdown document"`
}

func export(call *op.Call, in exportInput) (e Export, err error) {
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, call.By)
		if err != nil {
			return err
		}
		all := survey(tx, call.Env, b, math.MaxInt32)
		e = Export{GoalID: b.Goal.ID, Records: explore.Versions(tx, b.Goal.ID, 0, math.MaxInt32), Analyses: all.Analyses, Packs: all.Packs}
		for _, p := range e.Packs {
			for _, s := range p.Sources {
				content, err := s.read(tx)
				if s.Text = string(content); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if in.Markdown {
		e = Export{GoalID: e.GoalID, Markdown: e.markdown()}
	}
	return e, err
}

// markdown puts originals in fences, where they stay as they were written.
func (e Export) markdown() string {
	var doc strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&doc, format+"\n", args...) }
	line("# Research on %s\n\n## Records", view.Inline(e.GoalID))
	for _, r := range e.Records {
		line("\n### %s, version %d\n\n%s", r.ID, r.Version, brief.Quote(strings.TrimSpace(r.Text())))
	}
	line("\n## Analyses")
	for _, a := range e.Analyses {
		line("\n### %s, of pack %s\n\n- It is %s, by %s. %s", a.ID, a.PackID, a.State, view.Inline(strings.TrimSpace(a.Host+" "+a.Model)), view.Inline(a.Reason))
		if a.Historical {
			line("- It is historical: a source has changed since.")
		}
		if a.Result == nil {
			continue
		}
		line("- It is model-labelled. A citation shows where, not whether.\n")
		for _, s := range a.Result.Findings {
			line("- Finding: %s (%s)", view.Inline(s.Text), strings.Join(s.Cites, ", "))
		}
		for _, s := range a.Result.Next {
			line("- Next experiment: %s %s", view.Inline(s.Text), strings.Join(s.Cites, ", "))
		}
		line("\n| Episode | On goal | Informative | Evidence used | Redundant |\n|---|---|---|---|---|")
		for _, j := range a.Result.Episodes {
			cells := []string{strconv.Itoa(j.Episode)}
			for _, answer := range j.Answers() {
				cells = append(cells, strings.TrimSpace(answer.Answer+" "+strings.Join(answer.Cites, ", ")))
			}
			line("| %s |", strings.Join(cells, " | "))
		}
	}
	for _, p := range e.Packs {
		line("\n## Pack %s", p.ID)
		for i, s := range p.Sources {
			line("\n### s%d: %s\n\nSHA-256 %s\n\n%s", i+1, view.Inline(s.Name()), s.SHA256, brief.Quote(strings.TrimSuffix(s.Text, "\n")))
		}
	}
	return doc.String()
}
