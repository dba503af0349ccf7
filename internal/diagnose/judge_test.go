package diagnose

import (
	"strings"
	"testing"

	"yomp/internal/model"
	"yomp/internal/pulse"
)

// story makes a record a second of each word: a kind, or a call as tool:digest. A thread follows an @.
func story(words string) (records []pulse.Record) {
	for i, word := range strings.Fields(words) {
		r := pulse.Record{At: model.Time(1000 * (i + 1))}
		word, r.Thread, _ = strings.Cut(word, "@")
		if tool, digest, isCall := strings.Cut(word, ":"); isCall {
			r.Kind, r.Tool, r.Digest = pulse.Call, tool, digest
		} else {
			r.Kind = pulse.Kind(word)
		}
		records = append(records, r)
	}
	return records
}

func TestJudge(t *testing.T) {
	managed, attached := model.Turn{Host: "codex"}, model.Turn{}
	ended := func(turn model.Turn) model.Turn { turn.EndedAt = 1000; return turn }
	for _, c := range []struct {
		name, story string
		turn        model.Turn
		asOf        int // in seconds
		want        State
	}{
		{"work", "start a:1 a:2 a:3", managed, 5, Healthy},
		{"the same call", "start a:1 alive a:1 a:1", managed, 6, Repeating},
		{"before the third", "start a:1 alive a:1 a:1", managed, 4, Healthy},
		{"a cycle", "start c:9 a:1 b:2 a:1 b:2 a:1 b:2", managed, 9, Repeating},
		{"a test run between edits", "start t:1 e:2 t:1 e:3 t:1 e:4 t:1", managed, 9, Healthy},
		{"the same arguments to other tools", "start a:1 b:1 c:1", managed, 5, Healthy},
		{"unknown arguments", "start a: a: a: a:", managed, 6, Healthy},
		{"a repetition that ended", "start a:1 a:1 a:1 a:2", managed, 6, Healthy},
		{"silence", "start a:1 watch", managed, 40, Stalled},
		{"a runner that is gone", "start a:1 watch", managed, 70, Unavailable},
		{"an ended Turn with no end", "start a:1", ended(managed), 3, Unavailable},
		{"checks after the host", "start a:1 end", managed, 90, Healthy},
		{"stale", "start a:1 end", ended(managed), 200, Unavailable},
		{"a stale error", "start error end", ended(managed), 200, Unavailable},
		{"an error", "start a:1 error watch end", managed, 6, Error},
		{"an error that passed", "start error a:1", managed, 6, Healthy},
		{"only the runner's records", "watch watch", managed, 3, Unavailable},
		{"a file that was begun anew", "a:1 a:2", managed, 3, Unavailable},
		{"before any record", "start a:1", managed, 0, Unavailable},
		{"two threads", "start@x a:1@x a:2@y", attached, 4, Unavailable},
		{"a thread with no calls on record", "start", attached, 2, Unavailable},
		{"a silent thread", "start a:1", attached, 70, Stalled},
		{"a thread that left its Turn open", "start a:1 end", attached, 70, Stalled},
		{"a thread that ended its Turn", "start a:1", ended(attached), 70, Healthy},
	} {
		terms := terms{asOf: model.Time(1000 * c.asOf), maxAge: 100 * model.Second, stallAfter: 30 * model.Second}
		e := gather(&c.turn, story(c.story), terms.asOf)
		if got, why := terms.judge(e, Binding{}, pulse.Receipt{Intact: true}); got != c.want {
			t.Errorf("%s is %s, want %s: %s", c.name, got, c.want, why)
		}
		if got, _ := terms.judge(e, Binding{}, pulse.Receipt{Problems: []string{"A gap."}}); got != Unavailable {
			t.Errorf("%s is %s with damaged records", c.name, got)
		}
	}
}
