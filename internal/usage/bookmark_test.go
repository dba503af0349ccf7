package usage

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"yomp/internal/model"
)

func TestBookmarkCountsAlikeWhereverReadingPauses(t *testing.T) {
	for name, parser := range map[string]func() Parser{
		"claude/resumed":  func() Parser { return &Transcript{} },
		"codex/resumed":   func() Parser { return &Rollout{} },
		"codex/compacted": func() Parser { return &Rollout{} },
	} {
		source, growing := filepath.Join("testdata", name+".jsonl"), filepath.Join(t.TempDir(), "log")
		want := new(Bookmark).Advance(source, parser())
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		var got model.Tokens
		stored, end := []byte("{}"), 0
		for line := range bytes.Lines(text) {
			for _, part := range []int{len(line) / 2, len(line) - len(line)/2} {
				end += part
				var mark Bookmark
				if os.WriteFile(growing, text[:end], 0o600) != nil || json.Unmarshal(stored, &mark) != nil {
					t.Fatal("cannot grow the log")
				}
				got = got.Plus(mark.Advance(growing, parser()))
				stored, _ = json.Marshal(mark)
			}
		}
		if got != want || want.Total() == 0 {
			t.Errorf("%s: %+v in pieces, %+v at once", name, got, want)
		}
	}
}
