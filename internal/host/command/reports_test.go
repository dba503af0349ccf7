package command

import (
	"reflect"
	"testing"
	"time"

	"yomp/internal/host"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func TestWindowLines(t *testing.T) {
	const printed = `{"yomp_window":{"used_percent":40.5,"reset_at":"2030-01-02T12:00:00Z"}}
		{"yomp_window":{"used_percent":-1}}
		{"yomp_window":{"reset_at":"2030-01-02T12:00:00Z"}}
		{"yomp_window":{"used_percent":50,"reset_at":"noon"}}
		{"yomp_window":{"used_percent":0}}`
	var got []host.Window
	Host{"cat"}.Run(t.Context(), host.Launch{Brief: printed}, func(e host.Event) {
		if e.Window != nil {
			got = append(got, *e.Window)
		}
	})
	if want := []host.Window{{UsedPercent: 40.5, ResetAt: noon}, {}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFailureLines(t *testing.T) {
	for printed, want := range map[string]*host.Failure{
		`{"yomp_failure":{"class":"usage_limit","message":"Spent.","reset_at":"2030-01-02T12:00:00Z"}}`: {Class: host.UsageLimit, Message: "Spent.", ResetAt: noon},

		`{"yomp_failure":{"class":"no_login"}}`:                      {Class: host.NoLogin, Message: "The agent command reported no_login."},
		`{"yomp_failure":{"class":"not_started"}}`:                   nil,
		`{"yomp_failure":{"class":"usage_limit","reset_at":"noon"}}`: nil,
		`I print {"yomp_failure":{"class":"overloaded"}}`:            nil,
		`429: you have hit your usage limit`:                         nil,
	} {
		if got := (Host{"cat"}).Run(t.Context(), host.Launch{Brief: printed}, ignore).Failure; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", printed, got)
		}
		class := host.Crashed
		if want != nil {
			class = want.Class
		}
		if got := (Host{"cat >&2; exit 1"}).Run(t.Context(), host.Launch{Brief: printed}, ignore).Failure; got == nil || got.Class != class {
			t.Errorf("%s, then status 1: %+v", printed, got)
		}
	}
}
