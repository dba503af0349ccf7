package dashboard

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"yomp/internal/capture"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/view"
)

type turnsPage struct {
	Timeline timeline
	Turns    []*model.Turn
	Earlier  string
}

func turnList(v *visit) error {
	history, err := read[kernel.History](v, "history", "before", v.Query("before"), "limit", strconv.Itoa(pageSize))
	if err != nil {
		return err
	}
	v.Goal.markOrphans(history.Turns)
	page := turnsPage{Timeline: newTimeline(history.Turns), Turns: history.Turns}
	if history.More {
		page.Earlier = v.with("before", history.Turns[0].ID)
	}
	slices.Reverse(page.Turns)
	return v.draw("turns", v.t("Turns"), page)
}

type turnDetail struct {
	Turn   *model.Turn
	Todo   *model.Todo
	Steers []model.Steer
	Diff   *diff
	Log    *view.Log
	Brief  []section
	Rest   string // the command that reads what the page has no room for
}

type section struct{ Heading, Text string }

func turnPage(v *visit) error {
	id := v.r.PathValue("id")
	if do := v.Form.Get("do"); do == "steer" || do == "interrupt" {
		if steered, _ := act[kernel.Steered](v, "turn "+do, url.Values{"id": {id}, "text": v.Form["text"]}); steered != nil {
			return v.redirect(v.Path())
		}
	}
	one, errTurn := read[view.OneTurn](v, "turn show", "id", id)
	log, errLog := read[view.Log](v, "turn log", "id", id)
	if err := cmp.Or(errTurn, errLog); err != nil {
		return err
	}
	v.Goal.markOrphans([]*model.Turn{one.Turn})
	page := turnDetail{Turn: one.Turn, Todo: one.Todo, Steers: one.Steers, Diff: showDiff(one.Diff, v.Path()+"/patch"), Log: log}
	if one.Turn.Context != "" {
		brief, err := read[capture.Page](v, "context read", "ref", one.Turn.Context, "max_page_output_bytes", "200000")
		if err != nil {
			return err
		}
		for _, part := range brief.Parts {
			text := part.Fragment
			_ = json.Unmarshal(part.Value, &text) // a fragment has no value
			heading, body, _ := strings.Cut(text, "\n")
			page.Brief = append(page.Brief, section{strings.TrimPrefix(heading, "## "), body})
		}
		page.Rest = brief.Next
	}
	return v.draw("turn", v.t("Turn")+" "+one.Turn.ID, page)
}
