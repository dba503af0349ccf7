package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/report"
)

type reportPage struct {
	*report.One
	Since   string
	Periods []*report.Period
}

// reports is the account of the last few days, below the latest scheduled ones.
func reports(v *visit) error {
	since := cmp.Or(v.Query("since"), "7d")
	one, errOne := read[report.One](v, "report", "since", since, "markdown", v.Query("markdown"))
	list, errList := read[report.List](v, "report list", "limit", "3")
	if err := cmp.Or(errOne, errList); err != nil {
		return err
	}
	return v.drawReport(reportPage{one, since, list.Periods})
}

func periodPage(v *visit) error {
	id := v.r.PathValue("id")
	if do := v.Form.Get("do"); slices.Contains([]string{"send", "confirm", "retire"}, do) {
		if one, _ := act[report.One](v, "report "+do, url.Values{"period_id": {id}}); one != nil {
			return v.redirect(v.Path())
		}
	}
	one, err := read[report.One](v, "report show", "period_id", id, "markdown", v.Query("markdown"))
	if err != nil {
		return err
	}
	return v.drawReport(reportPage{One: one})
}

// findPeriod leads on from a conversation, which need not be that of the report's Goal.
func findPeriod(v *visit) error {
	one, err := read[report.One](v, "report show", "period_id", v.r.PathValue("period"))
	if err != nil {
		return err
	}
	return v.redirect(goalURL(v.within.Project, one.Period.GoalID) + "/reports/" + one.Period.ID)
}

func (v *visit) drawReport(page reportPage) error {
	if page.Markdown == "" {
		return v.draw("report", v.t("Reports"), page)
	}
	return v.downloadMarkdown(page.Report.GoalID+"-report.md", page.Markdown)
}

// shares are the tokens and dollars of one accepted Todo.
func shares(cost *report.Cost, of model.Spend) []Figure {
	return figures(model.Spend{Tokens: cost.Tokens, USD: cost.USD, Unmeasured: of.Unmeasured})[1:3]
}

// block is a heading of a report's text, and the lines under it.
type block struct {
	Heading string
	Quote   string
	Items   []string
}

// outline takes apart the very text that was delivered, so that a conversation shows what was read back.
func outline(text string) (blocks []*block) {
	blocks = []*block{{}}
	for line := range strings.Lines(text) {
		last := blocks[len(blocks)-1]
		if item, ok := strings.CutPrefix(line, "- "); ok {
			last.Items = append(last.Items, strings.TrimSpace(item))
		} else if quoted, ok := strings.CutPrefix(line, ">"); ok {
			last.Quote += strings.TrimPrefix(quoted, " ")
		} else if line = strings.TrimSpace(line); line != "" {
			blocks = append(blocks, &block{Heading: line})
		}
	}
	return blocks[1:]
}
