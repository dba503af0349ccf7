package cli

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/model"
	"yomp/internal/research"
)

// researched shows a result of the operations on packs and analyses, and reports whether it is one.
func (p *page) researched(result any) bool {
	switch value := result.(type) {
	case *research.OnePack:
		if p.pack(value.Pack); value.Reused {
			p.line("These very sources were frozen before.")
		}
		p.row("Next", "yomp research analyze "+value.Pack.ID+" --goal-id "+value.Pack.GoalID)
	case *research.OneAnalysis:
		p.analysis(value)
	case *research.Status:
		p.researchStatus(value)
	case *research.Comparison:
		p.comparison(value.PackA, value.PackB, &value.Comparison)
	case *research.Excerpt:
		p.excerpt(value)
	case *research.Found:
		p.found(value)
	case *research.Export:
		p.WriteString(value.Markdown)
		return value.Markdown != ""
	default:
		return false
	}
	return true
}

func (p *page) pack(pack *research.Pack) {
	p.row("Pack", fmt.Sprintf("%s: %s in %s, frozen at %s", pack.ID, model.Plural(len(pack.Episodes), "episode"), model.Plural(len(pack.Sources), "source"), pack.CreatedAt))
	p.row("SHA-256", pack.Digest)
	if pack.Spent != nil {
		p.row("Spent", pack.Spent.String())
	}
	if u := pack.Usage; u != nil {
		p.row("Usage", model.Plural(u.Total.Requests, "request")+", "+model.Plural(u.Total.Total(), "token"))
		p.row("Control", controlShare(u.Control))
		p.damage(u)
	}
	for _, s := range pack.Sources {
		if s.Changed {
			p.row("Changed", s.Name())
		}
	}
}

func (p *page) analysisLine(a *research.Analysis) {
	p.row("Analysis", a.ID+" ("+joined(string(a.State), map[bool]string{true: "historical"}[a.Historical], map[bool]string{true: "cancel asked"}[a.Stopping && a.State == research.Running],
		a.Host, a.Model, cmp.Or(joined(a.Usage.Amounts()...), "usage unknown"))+")\n"+a.Reason)
}

func (p *page) researchStatus(s *research.Status) {
	if s.OneAnalysis != nil {
		p.analysis(s.OneAnalysis)
	} else if len(s.Packs) == 0 {
		p.line("Nothing is packed yet.")
	}
	for i, pack := range s.Packs {
		p.WriteString(strings.Repeat("\n", min(i, 1)))
		p.pack(pack)
		for _, a := range s.Analyses {
			if a.PackID == pack.ID {
				p.analysisLine(a)
			}
		}
	}
}

func (p *page) analysis(one *research.OneAnalysis) {
	a := one.Analysis
	if p.analysisLine(a); one.Reused {
		p.row("", "This is the saved result, so no model was asked.")
	}
	if a.Result == nil {
		return
	}
	for _, s := range a.Result.Findings {
		p.row("Finding", s.Text+"\n"+joined(s.Cites...))
	}
	for _, s := range a.Result.Next {
		p.row("Try", s.Text+"\n"+joined(s.Cites...))
	}
	p.line("\n%-8s %-8s %-12s %-14s %s", "Episode", "On goal", "Informative", "Evidence used", "Redundant")
	for i, j := range a.Result.Episodes {
		p.line("%-8d %-8s %-12s %-14s %-10s %s", j.Episode, j.OnGoal.Answer, j.Informative.Answer, j.EvidenceUsed.Answer, j.Redundant.Answer, model.Clip(one.Pack.Episodes[i].Title, 50))
	}
	p.line("\nThis is model-labelled: a citation shows where, not whether. Open one with yomp research source %s CITATION --goal-id %s.", a.PackID, one.Pack.GoalID)
}

func (p *page) excerpt(e *research.Excerpt) {
	if p.line("%s, as it was frozen", e.Source.Name()); e.Source.Changed {
		p.line("It has changed since.")
	}
	for _, line := range e.Lines {
		p.row(fmt.Sprint(map[bool]string{true: "> ", false: "  "}[line.Cited], line.Number), cmp.Or(line.Reading, line.Original))
	}
}

func (p *page) found(f *research.Found) {
	for _, r := range f.Records {
		p.recordLine(r)
	}
	for _, hit := range f.Statements {
		p.line("%s  model-labelled  %s", hit.AnalysisID, model.Clip(hit.Text, 160))
	}
	for _, hit := range f.Originals {
		p.line("%s %-8s  %s", hit.PackID, hit.Cites[0], hit.Text)
	}
	if f.More {
		p.line("There are more; raise --limit to see them.")
	} else if p.Len() == 0 {
		p.line("Nothing has all of those words.")
	}
}
