package usage

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// A step of a story is lines for a rollout and lines for a transcript, with a NUL between. Each request costs 100 and 1.

func told(host int, steps []string) (log string) {
	for _, step := range steps {
		log += strings.Split(step+"\x00", "\x00")[host]
	}
	return log
}

func rollout(steps ...string) string {
	return codexLine("session_meta", `"id":"t"`) + told(0, steps)
}

func transcript(steps ...string) string { return told(1, steps) }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func codexLine(kind, fields string) string {
	return fmt.Sprintf(`{"timestamp":"2027-01-02T12:00:00Z","type":%q,"payload":{%s}}`+"\n", kind, fields)
}

func claudeLine(fields string) string {
	return `{"parentUuid":null,` + fields + `,"timestamp":"2027-01-02T12:00:00Z","sessionId":"t"}` + "\n"
}

func codexBill(id string) string {
	return codexLine("token_usage_record", `"response_id":"`+id+`","usage":{"input_tokens":100,"output_tokens":1}`)
}

func codexCall(id, name, arguments string) string {
	return codexLine("response_item", fmt.Sprintf(`"type":"function_call","name":%q,"arguments":%s,"call_id":%q`, name, quote(arguments), id))
}

func result(id, output string) string {
	return codexLine("response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%s`, id, quote(output))) + "\x00" +
		claudeLine(fmt.Sprintf(`"type":"user","message":{"content":[{"tool_use_id":%q,"content":%s}]}`, id, quote(output)))
}

func call(id, codexName, claudeName, arguments string) string {
	return codexCall(id, codexName, arguments) + codexBill(id) + "\x00" + claudeLine(fmt.Sprintf(
		`"message":{"id":%q,"type":"message","model":"m","content":[{"type":"tool_use","id":%[1]q,"name":%q,"input":%s}],"usage":{"input_tokens":100,"output_tokens":1}},"type":"assistant"`, id, claudeName, arguments))
}

func asks(id, command string) string {
	return call(id, "exec_command", "Bash", `{"command":`+quote(command)+`}`)
}

func codeMode(id, script string) string {
	return codexLine("response_item", fmt.Sprintf(`"type":"custom_tool_call","call_id":%q,"name":"exec","input":%s`, id, quote(script))) + codexBill(id)
}

func prompt(text string) string {
	return codexLine("event_msg", `"type":"task_started"`) + codexLine("response_item", `"type":"message","role":"user","content":`+quote(text)) + "\x00" +
		claudeLine(`"type":"user","message":{"content":`+quote(text)+`}`)
}

func TestTheThreeCasesOfTheShare(t *testing.T) {
	cut := func(command string) string {
		return codexCall("cut", "exec_command", `{"cmd":"`+command+`"}`) + result("cut", "")
	}
	for _, c := range []struct {
		name, want string
		steps      []string
		codexOnly  bool
	}{
		{"some", "0.5 2 1", []string{asks("a", "cd x && yomp next"), call("b", "mcp__yomp__done", "mcp__yomp__done", "{}"), asks("c", "$X"), asks("d", "ls")}, false},
		{"none", "0 0 0", []string{asks("a", "ls | wc"), result("a", "yomp next")}, false},
		{"an unknown program", "null 0 1", []string{asks("a", "$X next")}, false},
		{"a result with no call", "null 0 1", []string{asks("a", "ls"), result("z", "")}, false},
		{"a late return", "null 0 1", []string{asks("a", "sleep 99"), call("b", "write_stdin", "TaskOutput", "{}")}, false},
		{"opaque code", "null 0 1", []string{codeMode("a", "tools.exec_command({cmd})")}, true},
		{"plain code", "0.5 1 0", []string{codeMode("a", `tools.exec_command({cmd:"yomp next"})`), codexBill("b")}, true},
		{"a cut stream", "null 0 1", []string{cut("yomp next"), codexBill("b")}, true},
		{"a cut stream with no yomp", "0 0 0", []string{cut("ls"), codexBill("b")}, true},
		{"a cut stream and a new prompt", "null 0 1", []string{codexCall("a", "mcp__yomp__next", "{}"), prompt("go"), codexBill("b")}, true},
	} {
		logs := []string{rollout(c.steps...), transcript(c.steps...)}
		for _, log := range logs[:map[bool]int{true: 1, false: 2}[c.codexOnly]] {
			control := scan(t, log, log).Control
			share, _ := json.Marshal(control.Share())
			if got := fmt.Sprint(string(share), " ", control.Recognised, control.Unresolved); got != c.want {
				t.Errorf("%s: %s, want %s\n%s", c.name, got, c.want, log)
			}
		}
	}
}

func TestAnUnknownSideSpoilsOnlyItsDifference(t *testing.T) {
	some, none, unknown := scan(t, rollout(asks("a", "yomp"), asks("b", "ls"))), scan(t, rollout(asks("a", "ls"))), scan(t, rollout(asks("a", "$X")))
	if d := Compare(none, some).Difference; *d.ControlShare != -0.5 || *d.Total != (Total{-1, tokens(-100, 0, 0, -1)}) {
		t.Errorf("%+v", d)
	}
	if c := Compare(some, unknown); c.Difference.ControlShare != nil || c.B.ControlShare != nil || *c.A.ControlShare != 0.5 || c.Difference.Total.Input != 100 {
		t.Errorf("%+v", c)
	}
	if c := Compare(some, nil); c.Difference != (Figures{}) || c.A.Total.Requests != 2 {
		t.Errorf("%+v", c)
	}
}

func TestRequestsBelongToTheLastBriefUntilItsTurnIsOver(t *testing.T) {
	managed := "Work.\nUncut evidence: yomp's tool context_read (ref: aaaaaaaaaaaa, list: true)"
	attached := func(c string) string {
		return "This brief in full: yomp context read " + strings.Repeat(c, 12) + " (--list)"
	}
	steps := []string{
		asks("0", "ls"), prompt(managed), asks("a1", "cat log"), result("a1", attached("f")), asks("a2", "ls"),
		prompt("By hand."), asks("1", "yomp next"), result("1", attached("b")), asks("b1", "ls"), prompt("A correction."),
		asks("b2", "yomp done"), result("b2", "Turn abcdefghij: complete, claimed."), asks("b3", "ls"), prompt("Something else."), asks("2", "ls"),
	}
	for _, log := range []string{rollout(steps...), transcript(steps...)} {
		got := map[string]int64{}
		for _, brief := range scan(t, log).Briefs {
			got[brief.Name[:1]] = brief.Total.Requests
		}
		if !maps.Equal(got, map[string]int64{"a": 2, "b": 3}) {
			t.Errorf("%v\n%s", got, log)
		}
	}
}

func TestClaudeCodesOwnTotalFillsGapsAndNeverCountsTwice(t *testing.T) {
	claim := func(requests int) string {
		return fmt.Sprintf("\x00"+`{"type":"cost-state","sessionId":"t","startTime":1,"modelUsage":{"m[1m]":{"inputTokens":%d,"outputTokens":%d}}}`+"\n", 100*requests, requests)
	}
	compact := func(id string) string {
		return "\x00" + claudeLine(`"type":"system","subtype":"compact_boundary","uuid":"`+id+`"`)
	}
	as := func(thread, log string) string {
		return strings.ReplaceAll(log, `"sessionId":"t"`, `"sessionId":"`+thread+`"`)
	}
	a, b, c := asks("a", "ls"), asks("b", "ls"), asks("c", "ls")
	side := claudeLine(`"agentId":"model-calls","attachment":{"type":"model_call","came":{"usage":{"input_tokens":100,"output_tokens":1}}},"type":"attachment","uuid":"s"`)
	parent := transcript(a, compact("1"), claim(2))
	for name, story := range map[string]struct {
		requests, unitemized int64
		logs                 []string
	}{
		"two compactions":              {3, 2, []string{transcript(a, compact("1"), compact("2"), claim(3))}},
		"with the record of one":       {2, 0, []string{parent, side}},
		"still running":                {3, 1, []string{parent + transcript(b)}},
		"a shorter copy":               {2, 1, []string{transcript(a), parent}},
		"a fork":                       {3, 1, []string{parent, as("f", transcript(a, compact("1"), b, claim(3)))}},
		"a fork that compacts":         {5, 2, []string{parent + transcript(c, claim(3)), as("f", transcript(a, compact("1"), b, compact("2"), claim(4)))}},
		"a fork that copies no rows":   {3, 1, []string{parent, as("f", transcript(b, claim(3)))}},
		"a fork of a killed thread":    {2, 0, []string{transcript(a), as("f", transcript(a, b, claim(2)))}},
		"a total that lacks some rows": {2, 0, []string{transcript(a, b, claim(1))}},
	} {
		if got := scan(t, story.logs...); got.Total != (Total{story.requests, tokens(100*story.requests, 0, 0, story.requests)}) || got.Unitemized.Requests != story.unitemized {
			t.Errorf("%s: %+v, of which %+v", name, got.Total, got.Unitemized)
		}
	}
}

func TestOlderRolloutsCountByRunningTotals(t *testing.T) {
	total := func(n int) string {
		return codexLine("event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"input_tokens":%d,"output_tokens":0},"last_token_usage":{"input_tokens":1100,"output_tokens":0}}`, n))
	}
	parent := rollout(codexLine("turn_context", `"model":"old"`), codexCall("a", "shell", `{"command":["bash","-lc","yomp next"]}`), result("a", ""), total(1100), total(1100), total(1100), total(3300))
	got := scan(t, parent, codexLine("session_meta", `"id":"fork"`)+parent+total(4400))
	if got.Total != (Total{3, tokens(4400, 0, 0, 0)}) || *got.Control.Share() != 0.25 || got.Models[0].Name != "old" || len(got.Threads) != 2 {
		t.Errorf("%+v", got)
	}
}
