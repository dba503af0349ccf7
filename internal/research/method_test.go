package research

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAnAnswerIsAcceptedWholeOrNotAtAll(t *testing.T) {
	p := &Pack{Sources: []*Source{{Lines: 10}, {Lines: 3}}, Episodes: []Episode{{Citation: Citation{1, 1, 4}}, {Citation: Citation{1, 5, 10}}}}
	shown := []Citation{{1, 1, 1}, {1, 10, 10}, {2, 2, 2}}
	const finding = `"findings":[{"text":"T","cites":[" S2:1-3"]}]`
	r, faults := p.accept(`Here it is: {"episodes":[{"episode":2,"redundant":{"answer":"No","cites":["s1:10"]}}],`+finding+`} Done.`, shown)
	if r == nil || r.Episodes[0].OnGoal.Answer != "unknown" || r.Episodes[1].Redundant.Answer != "no" || r.Findings[0].Cites[0] != "s2:1-3" {
		t.Fatalf("got %+v, %q", r, faults)
	}
	for answer, want := range map[string]string{
		`I cannot.`: "not JSON", `{}`: "says nothing", `{"findings":"none"}`: "not JSON",
		`{"findings":[{"text":"T"}]}`:                    "cites nothing",
		`{"findings":[{"text":" ","cites":["s1:1"]}]}`:   "is empty",
		`{"findings":[{"text":"T","cites":["s2:4"]}]}`:   "lacks",
		`{"findings":[{"text":"T","cites":["s3:1"]}]}`:   "lacks",
		`{"findings":[{"text":"T","cites":["s1:0"]}]}`:   "lacks",
		`{"findings":[{"text":"T","cites":["s1:5-2"]}]}`: "lacks",
		`{"findings":[{"text":"T","cites":["s1:2-9"]}]}`: "not shown",

		`{"episodes":[{"episode":1,"on_goal":{"answer":"yes","cites":["s1:10"]}}],` + finding + `}`:    "no line of that episode",
		`{"next_experiments":[{"text":"T","cites":["/etc/passwd:1"]}],` + finding + `}`:                "lacks",
		`{"episodes":[{"episode":1,"on_goal":{"answer":"yes"}}],` + finding + `}`:                      "cites nothing",
		`{"episodes":[{"episode":1,"on_goal":{"answer":"unknown","cites":["s9:9"]}}],` + finding + `}`: "lacks",
		`{"episodes":[{"episode":1,"on_goal":{"answer":"maybe","cites":["s1:1"]}}],` + finding + `}`:   "maybe",
		`{"episodes":[{"episode":3}],` + finding + `}`:                                                 "not in the pack",
		`{"episodes":[{"episode":1},{"episode":1}],` + finding + `}`:                                   "twice",
	} {
		if r, faults := p.accept(answer, shown); r != nil || !strings.Contains(strings.Join(faults, ";"), want) {
			t.Errorf("%s gave %+v, %q; want %q", answer, r, faults, want)
		}
	}
}

func TestEachPromptStartsAnEpisode(t *testing.T) {
	for name, want := range map[string][]string{"codex": {"calls exec ", "result: "}, "claude": {"calls Bash ", "result: "}} {
		content, err := os.ReadFile("testdata/" + name + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		entries := new(Source).entries(content)
		if found := episodes(1, entries); len(found) != 2 || !strings.HasPrefix(found[1].Title, "user: ") || found[0].To >= found[1].From {
			t.Errorf("%s has the episodes %+v", name, found)
		}
		for _, text := range want {
			if !slices.ContainsFunc(entries, func(e entry) bool { return strings.Contains(e.text, text) }) {
				t.Errorf("%s lacks %q in %+v", name, text, entries)
			}
		}
		saved := "\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n")
		if !slices.Equal(new(Source).entries([]byte(saved)), entries) {
			t.Errorf("%s reads otherwise as Windows saves it", name)
		}
	}
}
