package kernel

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"yomp/internal/model"
	"yomp/internal/store"
)

// NewGoal is the input of `goal create`.
type NewGoal struct {
	Objective string `json:"objective" arg:"OBJECTIVE" required:"true" help:"what should be true at the end"`
	Settings
}

// OneGoal is the result of an operation on a Goal.
type OneGoal struct {
	Goal   *model.Goal `json:"goal"`
	Notice string      `json:"notice,omitempty"`
}

// DefaultGoal has the settings that nobody chose.
func DefaultGoal() *model.Goal {
	return &model.Goal{
		Status: model.GoalActive, CheckTimeout: 30 * model.Minute, Reviews: true, ReviewEvery: 6,
		Limits: model.Limits{DailyTurns: new(int64(200))},
	}
}

// CreateGoal makes a Goal with no Todos, named by.GoalID or after its objective.
func CreateGoal(tx *store.Tx, by model.Actor, in NewGoal) (*Board, string, error) {
	if by.TurnID != "" {
		return nil, "", model.Errorf(model.Blocked, "A Turn works within its own Goal and that Goal's limits.").Then("Add a Todo instead.")
	}
	tx.Lock("goals")
	id, err := nameGoal(tx, by.GoalID, in.Objective)
	if err != nil {
		return nil, "", err
	}
	b := &Board{tx: tx, by: by, Goal: DefaultGoal()}
	b.Goal.ID, b.Goal.Objective, b.Goal.Branch, b.Goal.CreatedAt = id, in.Objective, "yomp/"+id, tx.Now
	withheld, err := b.apply(in.Settings, true)
	if err != nil {
		return nil, "", err
	}
	goals.Insert(tx, b.Goal)
	tx.BeforeCommit(func() { goals.Update(tx, b.Goal) })
	b.record("goal.created", id, &b.Goal.Rev, in.Objective)
	if len(withheld) > 0 {
		return b, fmt.Sprintf("An agent's Goal keeps the defaults for %s. Only the owner can loosen them.", strings.Join(withheld, ", ")), nil
	}
	return b, "", nil
}

func createGoal(tx *store.Tx, by model.Actor, in NewGoal) (OneGoal, error) {
	b, notice, err := CreateGoal(tx, by, in)
	if err != nil {
		return OneGoal{}, err
	}
	return OneGoal{b.Goal, notice}, nil
}

func nameGoal(tx *store.Tx, wanted, objective string) (string, error) {
	// Branches that differ only in case are one file on most laptops.
	taken := map[string]bool{}
	for _, id := range store.Values[string](tx, `SELECT goal_id FROM goals`) {
		taken[strings.ToLower(id)] = true
	}
	if wanted == "" {
		id := slug(objective)
		for n := 2; taken[id]; n++ {
			id = fmt.Sprintf("%s-%d", slug(objective), n)
		}
		return id, nil
	}
	if !validName(wanted) || strings.Contains(wanted, "..") || strings.HasSuffix(wanted, ".") || strings.HasSuffix(wanted, ".lock") || strings.ContainsAny(wanted, ":@/") {
		return "", model.Errorf(model.Invalid, "%q cannot name a Goal, since the name becomes a git branch.", wanted).
			Then("Use up to 64 letters, digits, hyphens and underscores, such as %s.", slug(wanted))
	}
	if taken[strings.ToLower(wanted)] {
		return "", model.Errorf(model.Conflict, "There is already a Goal %s.", wanted).Then("Choose another --goal-id; `yomp goal list` shows those in use.")
	}
	return wanted, nil
}

// validName allows what a shell takes unquoted, since names appear in suggested commands.
func validName(name string) bool {
	return name != "" && len([]rune(name)) <= 64 && len(name) <= 200 && inWord([]rune(name)[0]) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) && !strings.ContainsRune("-_.:@/", r) })
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func slug(text string) string {
	const longest = 40
	var kept []rune
	for _, field := range strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool { return !inWord(r) }) {
		word := []rune(field)
		if len(kept) > 0 && len(kept)+len(word) >= longest {
			break
		}
		kept = append(append(kept, '-'), word[:min(len(word), longest)]...)
	}
	return cmp.Or(strings.TrimPrefix(string(kept), "-"), "goal")
}

// GoalList is the result of `goal list`.
type GoalList struct {
	Goals []*model.Goal `json:"goals"`
}

// Goals lists every Goal, oldest first.
func Goals(tx *store.Tx) []*model.Goal { return goals.All(tx, `ORDER BY created_at, goal_id`) }

// Latest lists the Goals that changed last, or only the one that is named.
func Latest(tx *store.Tx, only string, limit int) []*model.Goal {
	return goals.All(tx, `WHERE goal_id = $1 OR $1 = '' ORDER BY updated_at DESC LIMIT $2`, only, limit)
}

func listGoals(tx *store.Tx, _ model.Actor, _ struct{}) (GoalList, error) {
	return GoalList{Goals(tx)}, nil
}

func (b *Board) showGoal(struct{}) (OneGoal, error) { return OneGoal{Goal: b.Goal}, nil }

type stopInput struct {
	Reason string `json:"reason" help:"why, for whoever finds it stopped"`
}

func (b *Board) stopGoal(in stopInput) (OneGoal, error) {
	if b.Goal.Status == model.GoalDone {
		return OneGoal{b.Goal, "The Goal is done, so there is nothing to stop."}, nil
	}
	b.Stop(cmp.Or(in.Reason, "Stopped by "+b.by.Name()+"."))
	return OneGoal{Goal: b.Goal}, nil
}

// Stop halts everything automatic until the owner resumes the Goal.
func (b *Board) Stop(reason string) {
	if b.Goal.Status == model.GoalActive {
		b.setStatus(model.GoalStopped, reason)
	}
}

func (b *Board) resumeGoal(struct{}) (OneGoal, error) {
	if b.Goal.Status == model.GoalStopped {
		if b.Goal.Streak = (model.Streak{}); b.Goal.Metric != nil {
			b.Goal.Metric.Misses = 0
		}
		b.setStatus(model.GoalActive, "")
		b.conclude(nil)
	}
	return OneGoal{Goal: b.Goal}, nil
}

// Serve hands the Goal to serve, which from now on runs it whenever it has work.
func (b *Board) Serve() {
	b.Goal.Served, b.Goal.Trouble = true, ""
	if b.record("goal.started", b.Goal.ID, &b.Goal.Rev, ""); !b.Goal.Planned() {
		b.AddObjective()
	}
	_, _ = b.resumeGoal(struct{}{}) // it cannot fail
}

func (b *Board) setStatus(status model.GoalStatus, reason string) {
	if b.Goal.Status, b.Goal.Reason = status, reason; b.Goal.Metric != nil {
		b.Goal.Metric.Ending = ""
	}
	b.record("goal."+string(status), b.Goal.ID, &b.Goal.Rev, reason)
}

// conclude ends a Goal whose last Todo is finished, if result shows that its
// check passes. Otherwise the Goal gets a replan, or a Todo, to put that right.
func (b *Board) conclude(result *model.CheckResult) {
	goal := b.Goal
	if goal.Metric != nil && goal.Status == model.GoalActive && goal.Planned() {
		b.pursue()
		return
	}
	if goal.Status != model.GoalActive || goal.Unfinished() > 0 || goal.Achieved() == 0 {
		return
	}
	if goal.Check == "" || result.Passed() && result.Command == goal.Check {
		b.setStatus(model.GoalDone, "")
		return
	}
	// On a tree that has had its replan, the check's failure itself becomes the work.
	if result.Failed() && result.Command == goal.Check && (goal.Streak.Unmet == nil || *goal.Streak.Unmet != result.Tree) {
		goal.Streak.Unmet = &result.Tree
		replan := b.replan(model.CauseUnmet, "the Goal's check fails", "Every Todo is finished, but the Goal's own check fails. Add the Todos that it needs.", "")
		replan.Attempt.Failure = result
		b.save(replan)
		return
	}
	repair := b.chore(model.Work, "Make the Goal's check pass", "Every other Todo is finished, but the Goal's own check has not passed.")
	repair.GoalCheck, repair.Attempt.Repair = true, true
	if result.Failed() {
		repair.Attempt.Failure = result
	}
	b.add(repair)
}
