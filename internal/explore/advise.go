package explore

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"yomp/internal/model"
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
const considered = 50

// Advise picks the Records that bear most on a Todo.
func Advise(tx *store.Tx, goalID, mode string, todo *model.Todo) (a Advice) {
	wanted := terms(todo.Title + " " + model.Shorten(todo.Body, 500))
	latest := func(kind Kind, status Status) (all []candidate) {
		var c candidate
		tx.Each(`SELECT record_id, todo_id, title || ' ' || substr(body, 1, 200) FROM records WHERE goal_id = $1 AND kind = $2 AND status = $3 AND latest = 1 ORDER BY seq DESC LIMIT $4`,
			[]any{goalID, kind, status, considered}, []any{&c.id, &c.todoID, &c.text}, func() { all = append(all, c) })
		return all
	}
	pick := func(limit int, fits func(*Record) bool, groups ...[]candidate) (picked []*Record) {
		for _, c := range rank(slices.Concat(groups...), wanted, todo.ID) {
			if len(picked) == limit {
				break
			} else if r := Read(tx, c.id); fits == nil || fits(r) {
				picked = append(picked, r)
			}
		}
		return picked
	}
	a.Findings = pick(5, nil, latest(Finding, Confirmed), latest(Hypothesis, Confirmed), latest(Finding, Tentative))
	a.DeadEnds = pick(4, nil, latest(Finding, Refuted), latest(Hypothesis, Refuted))
	if mode == Planning {
		a.Next = pick(3, func(r *Record) bool { return untried(tx, r) }, latest(Experiment, Planned), latest(Hypothesis, Tentative), latest(Question, Open))
	}
	return a
}

// untried is an experiment that can start, a hypothesis that nothing has tested, or a question that nothing answers.
func untried(tx *store.Tx, r *Record) bool {
	if r.Kind == Experiment {
		return !slices.ContainsFunc(r.Links, func(l Link) bool { return l.Relation == DependsOn && !settled(Read(tx, l.To)) })
	}
	return store.Value[int](tx, `SELECT 1 FROM links WHERE to_id = $1 AND relation <> 'depends_on' LIMIT 1`, r.ID) == 0
}

// settled says that an experiment need no longer wait for a Record. It is there to test a hypothesis or a question, so only refuting those stops it.
func settled(r *Record) bool {
	return r.Status != Planned && r.Status != Refuted && r.Status != Withdrawn
}

type candidate struct {
	id, todoID, text string
	score            float64
}

// rank goes by the rare terms that a Record shares with the Todo. Among equals, the earlier one stays ahead.
func rank(all []candidate, wanted []string, todoID string) []candidate {
	for i := range all {
		if all[i].text = strings.ToLower(all[i].text); all[i].todoID == todoID {
			all[i].score = 2
		}
	}
	for _, term := range wanted {
		var having []int
		for i, c := range all {
			if strings.Contains(c.text, term) {
				having = append(having, i)
			}
		}
		for _, i := range having {
			all[i].score += math.Log(float64(len(all)+1) / float64(len(having)))
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return all
}

// terms are a text's first few longer words and, in scripts without spaces, pairs of characters.
func terms(text string) (all []string) {
	const most = 48
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		unspaced := slices.ContainsFunc(runes, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) })
		for i := 1; unspaced && i < len(runes); i++ {
			all = append(all, string(runes[i-1:i+1]))
		}
		if !unspaced && len(runes) > 3 {
			all = append(all, word)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all[:min(len(all), most)])))
}
