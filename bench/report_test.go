package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// BenchmarkReport times a week's report from a store of 100,000 Turns, of which two in three land a Todo and the rest fail.
func BenchmarkReport(b *testing.B) {
	const turns = 100_000
	for _, week := range []int{1400, turns} { // as many as the default limit allows, and all
		b.Run(fmt.Sprint("week=", week), func(b *testing.B) {
			p := newProject(b)
			p.exec(b, p.yomp, "goal", "create", "Port", "--daily-turns", "1000000", "--review-every", "0")
			p.exec(b, p.yomp, "todo", "add", "--file", plan(b, 100_000))
			p.addResults(b, turns, 7*model.Day/model.Duration(week+100))
			var got struct {
				Report struct{ Spent model.Spend }
			}
			if _ = json.Unmarshal(p.exec(b, p.yomp, "report", "--format", "json"), &got); got.Report.Spent.Turns < int64(week) {
				b.Fatalf("the week has %+v", got)
			}
			s := p.serve(b)
			goal := regexp.MustCompile(`/p/\w+/port`).Find(s.fetch(b, http.MethodGet, "/", nil))
			for _, way := range []struct {
				name string
				ask  func()
			}{
				{"cli", func() { p.exec(b, p.yomp, "report") }},
				{"cli-markdown", func() { p.exec(b, p.yomp, "report", "--markdown") }},
				{"cli-json", func() { p.exec(b, p.yomp, "report", "--format", "json") }},
				{"http", func() { s.fetch(b, http.MethodPost, "/api/report", []byte("{}")) }},
				{"page", func() { s.fetch(b, http.MethodGet, string(goal)+"/reports", nil) }},
			} {
				b.Run(way.name, func(b *testing.B) {
					var t timings
					for b.Loop() {
						t.measure(way.ask)
					}
					if t.report(b); way.name == "cli" {
						p.reportPeak(b, "report")
					}
				})
			}
		})
	}
}

func (p project) addResults(b *testing.B, turns int, apart model.Duration) {
	p.play(b, turns, apart, func(board *kernel.Board, i int) rule.Ruling {
		board.RecordUsage(model.Usage{Tokens: &model.Tokens{Input: 40_000}, USD: new(0.2)})
		if i%3 == 0 {
			return rule.Ruling{Outcome: model.Refused, Reason: "The check exited with status 1."}
		}
		return rule.Ruling{Outcome: model.Complete, Proof: model.Checked}
	})
}
