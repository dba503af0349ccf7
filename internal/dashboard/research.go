package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"

	"yomp/internal/explore"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/ledger"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/research"
	"yomp/internal/view"
)

type researchPage struct {
	Found              *research.Found
	Best               *bestChart
	Findings, DeadEnds []*explore.Record
	*research.Status
	Compared *research.Comparison
	Timeline *explore.List
	Graph    graph
}

func researchHome(v *visit) (err error) {
	var page researchPage
	if query := strings.TrimSpace(v.Query("q")); query != "" {
		if page.Found, err = read[research.Found](v, "research search", "query", query); err != nil {
			return err
		}
		return v.draw("found", v.t("Research"), page)
	}
	findings := func(status explore.Status) []*explore.Record {
		list, failure := read[explore.List](v, "explore list", "kind", "finding", "status", string(status), "limit", "6")
		if err = cmp.Or(err, failure); failure != nil {
			return nil
		}
		return list.Records
	}
	page.Findings, page.DeadEnds = append(findings(explore.Confirmed), findings(explore.Tentative)...), findings(explore.Refuted)
	measured, errMeasured := read[measure.List](v, "measure list")
	if err = cmp.Or(err, errMeasured); err != nil {
		return err
	}
	page.Best = newBestChart(measured)
	var errStatus, errHistory error
	page.Status, errStatus = read[research.Status](v, "research status", "limit", "8")
	if v.Query("a") != "" && errStatus == nil {
		page.Compared, errStatus = read[research.Comparison](v, "research compare", "a", v.Query("a"), "b", v.Query("b"))
	}
	if v.Query("history") == "graph" {
		page.Graph, errHistory = v.recordGraph()
	} else {
		page.Timeline, errHistory = read[explore.List](v, "explore list", "versions", "true", "limit", "20", "before", v.Query("before"))
	}
	if err = cmp.Or(errStatus, errHistory); err != nil {
		return err
	}
	return v.draw("research", v.t("Research"), page)
}

// recordGraph draws each Record to the right of those that it bears on.
func (v *visit) recordGraph() (graph, error) {
	links, err := read[explore.Graph](v, "explore graph", "limit", "40")
	if err != nil {
		return graph{}, err
	}
	drawn := graph{Partial: links.Partial}
	for _, r := range links.Records {
		drawn.Nodes = append(drawn.Nodes, &node{ID: r.ID, Title: r.Title, Status: string(r.Status), URL: v.Goal.URL + "/research/records/" + r.ID})
	}
	for _, e := range links.Edges {
		drawn.Edges = append(drawn.Edges, &edge{Edge: kernel.Edge{From: e.To, To: e.From}, Relation: string(e.Relation), Back: true})
	}
	return drawn.laidOut(), nil
}

type recordPage struct {
	*explore.One
	Linked   []linked
	From, To int64
	Diff     *diff
}

type linked struct {
	*explore.Record
	Relation string
}

func researchRecord(v *visit) error {
	one, err := read[explore.One](v, "explore show", "record_id", v.r.PathValue("id"))
	if err != nil {
		return err
	}
	page := recordPage{One: one}
	follow := func(id, relation string) {
		if other, _ := read[explore.One](v, "explore show", "record_id", id); other != nil && len(page.Linked) < 50 {
			page.Linked = append(page.Linked, linked{other.Record, relation})
		}
	}
	for _, link := range one.Record.Links {
		follow(link.To, string(link.Relation))
	}
	for _, e := range one.Incoming {
		follow(e.From, string(e.Relation)+" it")
	}
	if one.Record.Version > 1 {
		c, err := read[explore.Comparison](v, "explore compare", "record_id", one.Record.ID, "from", v.Query("from"), "to", v.Query("to"))
		if err != nil {
			return err
		}
		page.From, page.To, page.Diff = c.From.Version, c.To.Version, showDiff(&view.Diff{Patch: "diff --git a/r b/r\n" + c.Patch[max(strings.Index(c.Patch, "@@"), 0):]}, "")
		page.Diff.Files[0].Path = fmt.Sprintf("v%d → v%d", page.From, page.To)
	}
	return v.draw("record", one.Record.Title, page)
}

func researchAnalysis(v *visit) error {
	id := v.r.PathValue("id")
	if v.Form.Get("do") == "cancel" {
		if one, _ := act[research.OneAnalysis](v, "research cancel", url.Values{"analysis_id": {id}}); one != nil {
			return v.redirect(v.Path())
		}
	}
	status, err := read[research.Status](v, "research status", "analysis_id", id)
	if err != nil {
		return err
	}
	return v.draw("analysis", v.t("Analysis"), status.OneAnalysis)
}

func researchSource(v *visit) error {
	excerpt, err := read[research.Excerpt](v, "research source", "pack_id", v.r.PathValue("id"), "citation", cmp.Or(v.Query("at"), "s1:1"), "around", "15")
	if err != nil {
		return err
	}
	return v.draw("source", v.t("Source"), excerpt)
}

func researchUsage(v *visit) error {
	spent, err := read[ledger.Report](v, "usage")
	if model.Is(err, model.NotFound) { // this machine has no host's logs
		spent, err = new(ledger.Report), nil
	}
	if err != nil {
		return err
	}
	return v.draw("usage", v.t("Where the tokens went"), spent)
}

func (l *language) share(part *float64) string {
	if part == nil {
		return l.t("unknown")
	}
	return model.Percent(part)
}

func exportResearch(v *visit) error {
	markdown := strings.HasSuffix(v.Path(), ".md")
	all, err := read[research.Export](v, "research export", "markdown", fmt.Sprint(markdown))
	if err != nil {
		return err
	}
	if !markdown {
		return v.download(all.GoalID+"-research.json", "application/json", func(w io.Writer, _ git.Repo) error { return json.NewEncoder(w).Encode(all) })
	}
	return v.downloadMarkdown(all.GoalID+"-research.md", all.Markdown)
}
