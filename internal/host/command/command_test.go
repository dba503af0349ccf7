package command

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"yomp/internal/host"
	"yomp/internal/model"
)

func ignore(host.Event) {}

func TestCommandGetsBriefFolderAndEnvironment(t *testing.T) {
	var log strings.Builder
	var last host.Event
	launch := host.Launch{Dir: t.TempDir(), Brief: "fix it", Env: append(os.Environ(), "YOMP_TURN_ID=t1"), Log: &log}
	result := Host{`cat > brief; echo first; echo turn $YOMP_TURN_ID`}.Run(t.Context(), launch, func(e host.Event) { last = e })

	if want := (host.Result{Message: "first\nturn t1"}); result != want {
		t.Errorf("result: %+v", result)
	}
	if brief, _ := os.ReadFile(filepath.Join(launch.Dir, "brief")); string(brief) != "fix it" {
		t.Errorf("brief: %q", brief)
	}
	if !reflect.DeepEqual(last, host.Event{Activity: "turn t1"}) || log.String() != "first\nturn t1\n" {
		t.Errorf("last event %+v, log %q", last, log.String())
	}
}

func TestUsageLinesAddUp(t *testing.T) {
	for printed, want := range map[string]model.Usage{
		`no report`:                          {},
		`{"yomp_usage":{}}`:                  {},
		`{"yomp_usage":{"usd":0}}`:           {USD: new(0.0)},
		`{"yomp_usage":{"output_tokens":3}}`: {Tokens: &model.Tokens{Output: 3}},
		`{"yomp_usage":{"input_tokens":10,"output_tokens":1,"usd":0.1}}
		{"yomp_usage":{"input_tokens":-5,"output_tokens":1}}
		{"yomp_usage":{"usd":-1}}
		{"yomp_usage":{"input_tokens":9223372036854775807}}
		{"yomp_usage":{"input_tokens":"many"}}
		{"yomp_usage":{"input_tokens":
		{"yomp_usage":{"input_tokens":20,"cache_read_tokens":4,"cache_write_tokens":2,"usd":0.2}}`: {
			Tokens: &model.Tokens{Input: 30, CacheRead: 4, CacheWrite: 2, Output: 1}, USD: new(0.3),
		},
	} {
		result := Host{"printf noise >&2; cat; exit 1"}.Run(t.Context(), host.Launch{Brief: printed}, ignore)
		if !reflect.DeepEqual(result.Usage, want) {
			t.Errorf("%s: tokens %+v, usd %v", printed, result.Usage.Tokens, model.Known(result.Usage.USD))
		}
	}
}

func TestFailures(t *testing.T) {
	for line, want := range map[string]host.Failure{
		"no-such-agent":          {Class: host.NotStarted, Message: "no-such-agent"},
		"/dev/null":              {Class: host.NotStarted, Message: "status 126"},
		"echo broke >&2; exit 3": {Class: host.Crashed, Message: "status 3.\nbroke"},
		"kill -9 $$":             {Class: host.Crashed, Message: "status 137"},
	} {
		got := Host{line}.Run(t.Context(), host.Launch{}, ignore).Failure
		if got == nil || got.Class != want.Class || !strings.Contains(got.Message, want.Message) {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

func TestProbe(t *testing.T) {
	for line, want := range map[string]model.Code{
		" ":                          model.Invalid,
		"# only a comment":           model.Invalid,
		"echo 'open":                 model.Invalid,
		"no-such-agent --go":         model.Unavailable,
		"A=1 no-such-agent | cat":    model.Unavailable,
		"/no/such/agent && true":     model.Unavailable,
		"sh agent.sh":                "",
		"cd sub && no-such-agent":    "",
		"./agent.sh":                 "",
		"~/bin/agent":                "",
		"$AGENT":                     "",
		"PATH=bin no-such-agent":     "",
		"no-such-agent || sh own.sh": "",
		"f() { :; }; f":              "",
	} {
		_, err := Host{line}.Probe(t.Context(), nil)
		if want == "" && err != nil || want != "" && !model.Is(err, want) {
			t.Errorf("%q: %v, want code %q", line, err, want)
		}
	}
	if _, err := (Host{"sh"}).Probe(t.Context(), []string{"PATH=" + t.TempDir()}); !model.Is(err, model.Unavailable) {
		t.Errorf("the given PATH was ignored: %v", err)
	}
}
