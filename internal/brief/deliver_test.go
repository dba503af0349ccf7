package brief

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

const ref = "0123456789abcdef"

// randomBrief draws from few headings and texts, so that sections stay, change, vanish and repeat.
func randomBrief(random *rand.Rand, sizes []int) Brief {
	b := Brief{Ref: ref}
	for range 1 + random.IntN(8) {
		heading := random.IntN(7)
		text := strings.Repeat([]string{"a", "汉"}[random.IntN(2)], sizes[heading%len(sizes)])
		b.Sections = append(b.Sections, Section{fmt.Sprintf("## Part %d\n%s", heading, text), heading > 3})
	}
	return b
}

func TestBaselinePlusDeltaIsTheWholeBrief(t *testing.T) {
	random, deltas := rand.New(rand.NewPCG(1, 1)), 0
	var thread testkit.Reader
	var earlier Brief
	for range 5000 {
		b := randomBrief(random, []int{1, 40, 300})
		var fresh testkit.Reader
		fresh.Read(b.Whole())
		sent := b.Lean(earlier)
		if thread.Read(sent); !slices.Equal(thread, fresh) || len(fresh) != len(b.Sections) {
			t.Fatalf("after\n%s\nthe thread got\n%s\nfor\n%s", earlier.Whole(), sent, b.Whole())
		}
		if sent != b.Whole() {
			if deltas++; len(sent) >= len(b.Whole()) {
				t.Fatalf("this delta saves nothing:\n%s", sent)
			}
		}
		earlier = b
	}
	if deltas < 500 {
		t.Errorf("only %d briefs went as deltas", deltas)
	}
}

func TestNothingIsCutSilently(t *testing.T) {
	random, references := rand.New(rand.NewPCG(2, 2)), 0
	for range 1000 {
		b := randomBrief(random, []int{5, 700, 2000, 9000})
		sent, required := b.Lean(Brief{}), 0
		if len(sent) > longest || len(b.Whole()) <= longest && sent != b.Whole() {
			t.Fatalf("a brief of %d bytes went as %d", len(b.Whole()), len(sent))
		}
		for _, s := range b.Sections {
			if !s.Evidence {
				required += len(s.Text)
			}
		}
		for _, s := range b.Sections {
			if strings.Contains(sent, s.Text+"\n") {
				continue
			}
			if references++; !strings.Contains(sent, fmt.Sprintf("--select /brief/%d ", slices.Index(b.Sections, s))) {
				t.Fatalf("%s is neither sent nor referred to:\n%s", s.heading(), sent)
			}
			if !s.Evidence && required < longest-1500 {
				t.Fatalf("evidence crowded out the requirement %s", s.heading())
			}
		}
	}
	if references == 0 {
		t.Error("nothing was too long")
	}
}

func TestAnAgentWithToolsIsReferredToATool(t *testing.T) {
	b := Brief{Ref: ref, Sections: []Section{{Text: "## Diff\n" + strings.Repeat("+", longest)}}, tools: true}
	if sent := b.Lean(Brief{}); !strings.Contains(sent, `context_read (ref: 0123456789ab, select: ["/brief/0"])`) {
		t.Error(sent)
	}
}
