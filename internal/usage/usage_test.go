package usage

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"yomp/internal/model"
)

// The logs are those of Codex 0.177.4 and Claude Code 2.1.358 less most rows that
// hold no usage. The totals are what a scripted model server had served.
func recording(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tokens(input, cacheRead, cacheWrite, output int64) model.Tokens {
	return model.Tokens{Input: input, CacheRead: cacheRead, CacheWrite: cacheWrite, Output: output}
}

func parserFor(name string) Parser {
	if strings.HasPrefix(name, "codex") {
		return &Rollout{}
	}
	return &Transcript{}
}

func add(t testing.TB, tally *Tally, log []byte, parser Parser) {
	if n, err := Read(bytes.NewReader(log), parser, func(r Record) { tally.Add(r) }); err != nil || n != int64(len(log)) {
		t.Fatalf("read %d of %d bytes: %v", n, len(log), err)
	}
}

func TestTotalsAreWhatWasServed(t *testing.T) {
	for names, want := range map[string]model.Tokens{
		"codex/resumed":                 tokens(6000, 600, 0, 60),
		"codex/compacted":               tokens(65000, 600, 0, 60),
		"codex/fork":                    tokens(1000, 100, 0, 10),
		"codex/usage-limit":             tokens(1000, 100, 0, 10),
		"claude/resumed":                tokens(6000, 600, 300, 60),
		"claude/resumed claude/fork":    tokens(7000, 700, 350, 70),
		"claude/parent claude/subagent": tokens(6000, 600, 300, 60),
		"claude/usage-limit":            tokens(1000, 100, 50, 10),
		"claude/compaction":             tokens(1024, 224, 74, 34),
	} {
		var tally Tally
		for name := range strings.FieldsSeq(names) {
			add(t, &tally, recording(t, name), parserFor(name))
		}
		if tally.Total != want {
			t.Errorf("%s: %+v, want %+v", names, tally.Total, want)
		}
	}
}

func TestRecordsSayWhenAndForWhom(t *testing.T) {
	for name, want := range map[string]string{"codex/usage-limit": "mock-model", "claude/subagent": "claude-", "claude/compaction": "claude-"} {
		var last Record
		_, _ = Read(bytes.NewReader(recording(t, name)), parserFor(name), func(r Record) { last = r })
		if last.Time.Year() != 2027 || len(last.Thread) != 36 || !strings.HasPrefix(last.Model, want) {
			t.Errorf("%s: %+v", name, last)
		}
	}
}

func TestRolloutWithOnlyRunningTotals(t *testing.T) {
	itemized := regexp.MustCompile(`.*"token_usage_record".*\n`)
	for name, want := range map[string]model.Tokens{
		"codex/resumed":     tokens(6000, 600, 0, 60),
		"codex/usage-limit": tokens(1000, 100, 0, 10),
	} {
		var tally Tally
		add(t, &tally, itemized.ReplaceAll(recording(t, name), nil), &Rollout{})
		if tally.Total != want {
			t.Errorf("%s: %+v, want %+v", name, tally.Total, want)
		}
	}
}

func TestDamagedAndLongLinesAreSkipped(t *testing.T) {
	for _, name := range []string{"codex/resumed", "claude/resumed"} {
		log := recording(t, name)
		noise := "\n" + `{"type":"token_usage_record","usage":{"input_tokens":` + strings.Repeat("x", 1<<20) + "\nnull\n"
		var clean, noisy Tally
		add(t, &clean, log, parserFor(name))
		add(t, &noisy, bytes.ReplaceAll(log, []byte("\n"), []byte(strings.Repeat(" ", 100<<10)+noise)), parserFor(name))
		if noisy.Total != clean.Total {
			t.Errorf("%s: %+v, want %+v", name, noisy.Total, clean.Total)
		}
	}
}

func TestRepeatAddsOnlyWhatGrew(t *testing.T) {
	var tally Tally
	for _, output := range []int64{1, 40, 1} {
		tally.Add(Record{ID: "a", Tokens: tokens(10, 0, 0, output)})
	}
	if tally.Total != tokens(10, 0, 0, 40) {
		t.Errorf("%+v", tally.Total)
	}
}

func TestFollowerCountsOnlyWhatCameAfterSkip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	var follower Follower
	var transcript Transcript
	follower.Follow(path, &transcript)
	if total := follower.Total(); total != nil {
		t.Errorf("a missing log gave %+v", total)
	}

	log := recording(t, "claude/resumed")
	firstExit := bytes.Index(log, []byte(`"cost-state"`))
	for end := firstExit; end < len(log)+97; end += 97 { // cuts lines anywhere
		if err := os.WriteFile(path, log[:min(end, len(log))], 0o600); err != nil {
			t.Fatal(err)
		}
		if end == firstExit {
			follower.Skip()
		}
		follower.Total()
	}
	if total := follower.Total(); *total != tokens(3000, 300, 150, 30) || transcript.USD == nil || *transcript.USD <= 0 {
		t.Errorf("total %+v, dollars %v", total, transcript.USD)
	}
}

// BenchmarkRead mixes a recording with tool output, which is the bulk of real logs.
func BenchmarkRead(b *testing.B) {
	output := `{"type":"user","content":"` + strings.Repeat(`if \"a\" == b_c { return nil }\n`, 4000) + "\"}\n"
	for _, name := range []string{"codex/resumed", "claude/resumed"} {
		log := bytes.Repeat(append(recording(b, name), output...), 100)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				add(b, &Tally{}, log, parserFor(name))
			}
		})
	}
}
