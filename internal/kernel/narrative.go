package kernel

import (
	"strings"

	"yomp/internal/model"
	"yomp/internal/store"
)

const (
	// LongestNarrative is in characters.
	LongestNarrative = 8000
	// narrativeTries is how many Turns may fail at a narrative before it is given up.
	narrativeTries = 2
)

// AskNarrative queues a report Todo. facts are what its narrative is to be about.
func (b *Board) AskNarrative(title, facts, assignee string) *model.Todo {
	todo := b.chore(model.KindReport, title, facts)
	todo.Assignee = assignee
	b.Goal.Reports.Open()
	b.add(todo)
	return todo
}

// Shelve takes a report Todo out of the queue, or puts it back.
func (b *Board) Shelve(todo *model.Todo, aside bool) {
	todo.Attempt.Deferred = aside
	b.save(todo)
}

// Withdraw gives up a report Todo, unless it is finished.
func (b *Board) Withdraw(todo *model.Todo, why string) {
	if !todo.Finished() {
		b.finish(todo, model.Superseded, why)
	}
}

// Narrative is the accepted text of a report Todo that is done, with the Turn that wrote it.
func (b *Board) Narrative(todo *model.Todo) *model.Turn {
	return turns.Must(b.tx, `WHERE todo_id = $1 AND outcome = 'complete'`, todo.ID)
}

// CheckNarrative refuses a narrative that is empty, or that cites work which the Goal does not have.
func (b *Board) CheckNarrative(todo *model.Todo, text string) error {
	switch length := len([]rune(strings.TrimSpace(text))); {
	case length == 0:
		return model.Errorf(model.CheckFailed, "The narrative is empty.").Then("Give it as the note.")
	case length > LongestNarrative:
		return model.Errorf(model.CheckFailed, "The narrative has %s, and the most is 8,000.", model.Plural(length, "character")).Then("Shorten it.")
	}
	var unknown []string
	for _, c := range citations(text) {
		// A bare word that only looks like an id may come from a title.
		if !b.has(c.word) && (c.explicit || !strings.Contains(strings.ToLower(todo.Body), c.word)) {
			unknown = union(unknown, []string{c.word})
		}
	}
	if len(unknown) > 0 {
		return model.Errorf(model.CheckFailed, "The narrative cites work that does not exist: %s.", model.List(unknown, shortList)).
			Then("Cite only this Goal's Todos, Turns, Gates and commits, and put nothing else in square brackets.")
	}
	return nil
}

// has reports whether one of the Goal's ids or landed commits starts with a word.
func (b *Board) has(word string) bool {
	for _, noun := range []string{"Todo", "Turn", "Gate"} {
		if _, _, err := find(b.tx, noun, word, b.Goal.ID); !model.Is(err, model.NotFound) {
			return true
		}
	}
	return store.Value[int](b.tx, `SELECT 1 FROM todos WHERE goal_id = $1 AND status = 'done' AND landed_commit LIKE $2 LIMIT 1`, b.Goal.ID, word+"%") == 1
}

// settleNarrative ends a Turn on a report Todo. Its note is the narrative, and crash says why a host gave none.
func (b *Board) settleNarrative(report model.Report, crash string) {
	turn, todo := b.Turn, b.Todo(b.Turn.TodoID)
	turn.Report, todo.TurnID = report, ""
	switch refusal := b.CheckNarrative(todo, report.Note); {
	case crash != "":
		todo.Attempt.Objection = crash
	case report.Outcome != model.Complete:
		todo.Attempt.Objection = strings.TrimSpace("The agent did not write it. " + model.Clip(report.Note, 200))
	case refusal != nil:
		todo.Attempt.Objection = refusal.Error()
	default:
		turn.Proof, todo.Proof = model.Claimed, model.Claimed
		b.end(turn, model.Complete, "The narrative is accepted.")
		b.finish(todo, model.Done, turn.Reason)
		return
	}
	b.end(turn, model.Refused, todo.Attempt.Objection)
	if todo.Attempt.Failures++; todo.Attempt.Failures < narrativeTries {
		b.save(todo)
	} else {
		b.finish(todo, model.Superseded, turn.Reason)
	}
}
