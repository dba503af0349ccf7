package explore

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"yomp/internal/model"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// The modes, which say how much of the record joins a brief.
const (
	Off      = "off"
	Evidence = "evidence"
	Planning = "planning"
)

// Advice is what a brief tells of the record.
type Advice struct {
	Findings []*Record `json:"findings,omitempty"`
	DeadEnds []*Record `json:"dead_ends,omitempty"`
	Next     []*Record `json:"next,omitempty"`
}

// considered is how many of the latest Records of each kind and status are weighed, so that a brief's cost stays flat.
const considered = 60

// Advise picks the Records that bear most on a Todo.
func Advise(tx *store.Tx, goalID, mode string, todo *model.Todo) (a Advice) {
	latest := func(kind Kind, status Status) []*Record {
		return listInput{Kind: kind, Status: status}.read(tx, goalID, considered).Records
	}
	a.Findings = closest(todo, 5, latest(Finding, Confirmed), latest(Hypothesis, Confirmed), latest(Finding, Tentative))
	a.DeadEnds = closest(todo, 4, latest(Finding, Refuted), latest(Hypothesis, Refuted))
	if mode != Planning {
		return a
	}
	// What is planned and can start, what nothing has tested, and what nothing answers.
	ready := slices.DeleteFunc(latest(Experiment, Planned), func(r *Record) bool {
		return slices.ContainsFunc(r.Links, func(l Link) bool { return l.Relation == DependsOn && !settled(Read(tx, l.To)) })
	})
	addressed := func(r *Record) bool {
		return store.Value[int](tx, `SELECT 1 FROM links WHERE to_id = $1 AND relation <> 'depends_on' LIMIT 1`, r.ID) == 1
	}
	a.Next = closest(todo, 3, ready, slices.DeleteFunc(latest(Hypothesis, Tentative), addressed), slices.DeleteFunc(latest(Question, Open), addressed))
	return a
}

// settled says that an experiment need no longer wait for a Record. It is there to test a hypothesis or a question, so only refuting those stops it.
func settled(r *Record) bool {
	return r.Status != Planned && r.Status != Refuted && r.Status != Withdrawn
}

// closest ranks by the rare words that a Record shares with the Todo. Among equals, the earlier group and then the later Record wins.
func closest(todo *model.Todo, limit int, groups ...[]*Record) []*Record {
	all, wanted := slices.Concat(groups...), terms(todo.Title+" "+model.Shorten(todo.Body, 2000))
	shared, having := map[*Record][]string{}, map[string]int{}
	for _, r := range all {
		for term := range terms(r.Title + " " + model.Shorten(r.Body, 500)) {
			if wanted[term] {
				shared[r], having[term] = append(shared[r], term), having[term]+1
			}
		}
	}
	score := map[*Record]int{}
	for _, r := range all {
		for _, term := range shared[r] {
			score[r] += int(100 * math.Log(float64(len(all)+1)/float64(having[term])))
		}
		if r.TodoID == todo.ID {
			score[r] += 200
		}
	}
	slices.SortStableFunc(all, func(a, b *Record) int { return cmp.Compare(score[b], score[a]) })
	return all[:min(len(all), limit)]
}

// terms are a text's longer words and, in scripts without spaces, its pairs of characters.
func terms(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(shelf.Fold(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		if !slices.ContainsFunc(runes, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }) {
			set[word] = len(runes) > 2
			continue
		}
		for i := 1; i < len(runes); i++ {
			set[string(runes[i-1:i+1])] = true
		}
	}
	return set
}
