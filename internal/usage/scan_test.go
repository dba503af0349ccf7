package usage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"yomp/internal/model"
)

// folder holds these logs, under names that say nothing.
func folder(t *testing.T, logs ...string) string {
	dir := t.TempDir()
	for i, log := range logs {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// scan also holds a Summary to surviving JSON, and to being the same however the logs are shared among cores.
func scan(t *testing.T, logs ...string) *Summary {
	t.Helper()
	dir := []string{folder(t, logs...)}
	whole, err := Scan(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	book, err := load(t.Context(), dir, int64(97+len(strings.Join(logs, ""))/200))
	if err != nil {
		t.Fatal(err)
	}
	var again Summary
	text, _ := json.Marshal(book.Summary(nil))
	if err := json.Unmarshal(text, &again); err != nil || !reflect.DeepEqual(&again, whole) {
		t.Fatalf("in small pieces and through JSON: %+v, %v\nwant %+v", again, err, *whole)
	}
	return whole
}

func recordings(t *testing.T, names string) (logs []string) {
	for name := range strings.FieldsSeq(names) {
		logs = append(logs, string(recording(t, name)))
	}
	return logs
}

func TestScanCountsEachRequestOnce(t *testing.T) {
	for names, want := range map[string]Total{
		"codex/resumed codex/resumed":   {4, tokens(6000, 600, 0, 60)},
		"codex/compacted codex/fork":    {4, tokens(66000, 700, 0, 70)},
		"claude/resumed":                {4, tokens(6000, 600, 300, 60)},
		"claude/fork":                   {5, tokens(7000, 700, 350, 70)},
		"claude/resumed claude/fork":    {5, tokens(7000, 700, 350, 70)},
		"claude/fork claude/resumed":    {5, tokens(7000, 700, 350, 70)},
		"claude/parent claude/subagent": {3, tokens(6000, 600, 300, 60)},
		"claude/parent":                 {3, tokens(6000, 600, 300, 60)},
		"claude/usage-limit":            {1, tokens(1000, 100, 50, 10)},
		"claude/compaction":             {1, tokens(1024, 224, 74, 34)},
	} {
		if got := scan(t, recordings(t, names)...); got.Total != want || got.Damaged != 0 {
			t.Errorf("%s: %+v with %d damaged, want %+v", names, got.Total, got.Damaged, want)
		}
	}
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	rewrite := func(log string) string {
		var lines []string
		for line := range strings.Lines(log) {
			var row any
			_ = json.Unmarshal([]byte(line), &row)
			sorted, _ := json.MarshalIndent(row, "", "")
			lines = append(lines, strings.ReplaceAll(string(sorted), "\n", " "))
		}
		return strings.Join(lines, "\n")
	}
	for _, log := range recordings(t, "codex/compacted claude/resumed") {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
		want := scan(t, log)
		for name, variant := range map[string]string{
			"BOM": "\ufeff" + log, "CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "UTF-16": wide, "no last newline": strings.TrimSpace(log),
			"blank lines": "\n" + strings.ReplaceAll(log, "\n", "\n\n"), "sorted keys and spaces": rewrite(log),
			"long lines": strings.ReplaceAll(log, `"input_tokens"`, `"pad":"`+strings.Repeat("x", 200<<10)+`","input_tokens"`),
		} {
			if got := scan(t, variant); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestDamageIsReportedUnlessItIsAHalfWrittenEnd(t *testing.T) {
	for _, log := range []func(...string) string{rollout, transcript} {
		good := log(asks("a", "ls"), asks("b", "ls"))
		at := strings.LastIndex(good, `"input_tokens":100`)
		line, rest := strings.Count(good[:at], "\n")+1, good[at+len(`"input_tokens":100`):]
		if got := scan(t, good[:at]); got.Damaged != 0 || got.Total.Requests != 1 {
			t.Errorf("a half-written end: %+v", got)
		}
		if got := scan(t, good[:strings.LastIndex(good[:at], "\n")+20]+"\n"); got.Damaged != 1 || got.Damage[0].Line != line {
			t.Errorf("cut before its type: %+v", got)
		}
		for _, bad := range []string{"\n", `"input_tokens":-5` + rest, `"input_tokens":"100"` + rest, `"input_tokens":1e99` + rest, `"input_tokens":null` + rest, `"x":1` + rest} {
			got := scan(t, good[:at]+bad)
			if got.Total.Requests != 1 || got.Damaged != 1 || got.Damage[0].Line != line || filepath.Base(got.Damage[0].File) != "0" {
				t.Errorf("%.20q at line %d: %+v", bad, line, got)
			}
		}
	}
}

func TestNoChangeToALogBreaksAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	logs := append(recordings(t, "codex/compacted claude/parent claude/compaction"), rollout(asks("a", "yomp next"), codeMode("b", `tools.exec_command({cmd:"a\\n$b"})`)), transcript(asks("a", `x="$(y)"`)))
	var changed []string
	for i := range 1000 {
		log := []byte(logs[i%len(logs)])
		for range 10 {
			at := random.IntN(len(log))
			log = slices.Replace(log, at, min(at+random.IntN(30), len(log)), "\n\"\\{}[],:y"[random.IntN(10)])
		}
		changed = append(changed, string(log))
	}
	if got := scan(t, changed...); got.Damaged < 100 || got.Total.Input < 0 {
		t.Errorf("%d damaged, %+v", got.Damaged, got.Total)
	}
}

func TestOnlyLogsAreRead(t *testing.T) {
	printed := `{"type":"system","session_id":"s"}` + "\n" + `{"type":"assistant","message":{"id":"m","usage":{"input_tokens":9,"output_tokens":1}},"session_id":"s"}` + "\n"
	piReply := `"message":{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"yomp_next","arguments":{}}],"usage":{"input":7,"output":1}}}` + "\n"
	piStart := `{"type":"session","id":"p"}` + "\n"
	dir := folder(t, printed, `{"type":"turn.completed","usage":{"input_tokens":9}}`, piStart+`{"type":"message_end",`+piReply, "", "\x00\x01",
		piStart+`{"type":"message","id":"1","parentId":null,`+piReply)
	if os.Symlink(dir, filepath.Join(dir, "loop")) != nil {
		t.Log("no symbolic links here")
	}
	paths := []string{dir, filepath.Join(dir, "5")}
	files, err := Files(paths)
	got, _ := Scan(t.Context(), paths)
	if err != nil || len(files) != 1 || got.Total != (Total{1, tokens(7, 0, 0, 1)}) || got.Others != 5 || got.Control.Recognised != 1 {
		t.Errorf("%q, %v: %+v", files, err, got)
	}
	for _, name := range []string{"0", "missing"} {
		if _, err := Scan(t.Context(), []string{filepath.Join(dir, name)}); !model.Is(err, model.Invalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Scan(stopped, []string{folder(t, slices.Repeat([]string{rollout()}, 100)...)}); !errors.Is(err, context.Canceled) {
		t.Errorf("once stopped: %v", err)
	}
}

func TestATranscriptBringsItsSubagents(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, "s/subagents"), 0o700), os.WriteFile(filepath.Join(dir, "s.jsonl"), recording(t, "claude/parent"), 0o600),
		os.WriteFile(filepath.Join(dir, "s/subagents/a.jsonl"), recording(t, "claude/subagent"), 0o600)); err != nil {
		t.Fatal(err)
	}
	got, err := Scan(t.Context(), []string{filepath.Join(dir, "s.jsonl")})
	if err != nil || got.Files != 2 || got.Unitemized.Requests != 0 || len(got.Threads) != 1 {
		t.Errorf("%+v, %v", got, err)
	}
}
