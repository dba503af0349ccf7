// Package brief writes what an agent reads at the start of a Turn. It is rebuilt
// from the store each time, so an agent needs no memory. Every word costs tokens.
package brief

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/capture"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Worktree is what only a runner knows about a managed Turn.
type Worktree struct {
	Tools     bool               `json:"tools,omitempty"` // the agent has yomp's MCP tools, not its command line
	Pins      []string           `json:"pins,omitempty"`
	Conflicts []string           `json:"conflicts,omitempty"`
	Ignored   []string           `json:"ignored,omitempty"`   // new files that git leaves out
	Elsewhere []string           `json:"elsewhere,omitempty"` // where related work is kept that the folder lacks
	Setup     *model.CheckResult `json:"setup,omitempty"`     // if set-up failed
	Diff      string             `json:"diff,omitempty"`      // for a review
}

// Write writes the brief of b.Turn, and captures it with its context.
func Write(tx *store.Tx, b *kernel.Board, worktree Worktree) Brief {
	w := writer{tx: tx, b: b, todo: b.Todo(b.Turn.TodoID), Worktree: worktree}
	w.kept = context{
		TurnID: b.Turn.ID, Todo: w.todo, Worktree: worktree,
		Goal: goal{b.Goal.ID, b.Goal.Objective, b.Goal.Check, b.Goal.Protect, b.Goal.Direction},
	}
	switch w.todo.Kind {
	case model.Review:
		w.review()
	case model.Replan:
		w.replan()
	case model.KindRequest:
		w.request()
	case model.KindReport:
		w.narrative()
	default:
		w.work()
	}
	for _, s := range w.sections {
		if s.Text = strings.TrimSpace(s.Text); strings.Contains(s.Text, "\n") { // a bare heading says nothing
			w.kept.Brief = append(w.kept.Brief, s)
		}
	}
	ref := capture.Put(tx, w.kept)
	b.Briefed(string(ref))
	return Brief{Ref: ref, Sections: w.kept.Brief, tools: worktree.Tools}
}

// Rewrite is Write for a caller that is no runner. What a runner knew comes from the Turn's last capture.
func Rewrite(tx *store.Tx, b *kernel.Board) Brief {
	var kept struct{ Worktree Worktree }
	if b.Turn.Managed() {
		_, _ = capture.Get(tx, b.Turn.Context, &kept) // a new brief is also the cure for a damaged one
	}
	return Write(tx, b, kept.Worktree)
}

type writer struct {
	Worktree
	tx       *store.Tx
	b        *kernel.Board
	todo     *model.Todo
	sections []Section
	kept     context
}

func (w *writer) line(format string, args ...any) {
	w.sections[len(w.sections)-1].Text += fmt.Sprintf(format+"\n", args...)
}

func (w *writer) section(heading string) {
	w.sections = append(w.sections, Section{Text: "## " + heading + "\n"})
}

func (w *writer) evidence(heading string) {
	w.section(heading)
	w.sections[len(w.sections)-1].Evidence = true
}

// related reads another Todo that the brief speaks of.
func (w *writer) related(id string) *model.Todo {
	todo := w.b.Todo(id)
	w.kept.Related = append(w.kept.Related, todo)
	return todo
}

func (w *writer) quote(text string) { w.line("%s", Quote(text)) }

// Quote sets somebody else's text apart, so that it cannot pass for yomp's words.
func Quote(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + text + "\n" + fence
}

func (w *writer) work() {
	w.task(w.todo, "Your Todo")
	w.terms()
	w.metric()
	w.answers(w.todo)
	if last := w.b.LastDecision(); last != nil {
		w.kept.Decision = last
		w.evidence("The plan")
		w.line("A replan has just decided to %s: %s\nNext: %s", last.Decision, model.Clip(last.Reason, 500), model.Clip(last.NextProbe, 500))
	}
	w.tried(w.todo)
	w.explored()
	w.sent()
	w.inbox()
	w.limits()
	w.section("How to end this Turn")
	if w.b.Turn.Managed() {
		w.line("Work in the current folder, and do not commit. When you stop, yomp commits your work and checks it itself. Nobody reads along, so ask only through a Gate.")
		w.line("- If work remains, you are stuck, or no change is needed, say so with %s.", w.call("done", "--outcome progress|blocked|complete", "--note TEXT"))
	} else {
		w.line("- When it is finished: %s. If not, add --outcome progress or blocked.", w.call("done", "--note TEXT"))
	}
	// These name no Turn, so that a thread needs them only once.
	w.section("If you cannot finish")
	if w.b.Measures(w.todo) { // each part would be an attempt by itself
		w.line("- Too large for one Turn? Report progress, and the attempt goes on in the next.")
	} else {
		w.line("- Too large for one Turn? Add its parts with %s, then end the Turn.", w.spell("todo add", "TITLE", "--child"))
	}
	w.line("- Need the owner's decision? Use %s, then end the Turn.", w.spell("gate open", "QUESTION"))
	if !w.b.Turn.Managed() {
		w.line("Give these the same --turn-id.")
	}
}

// call spells an operation that acts in this Turn.
func (w *writer) call(name string, args ...string) string {
	if w.b.Turn.Managed() {
		return w.spell(name, args...)
	}
	return w.spell(name, args...) + " --turn-id " + w.b.Turn.ID
}

// spell writes an operation in the way that this agent reaches yomp. Each argument
// is given as the command line takes it: TITLE, --child or --note TEXT.
func (w *writer) spell(name string, args ...string) string {
	if !w.Tools {
		return fmt.Sprintf("yomp %s %s", name, strings.Join(args, " "))
	}
	for i, arg := range args {
		flag, isFlag := strings.CutPrefix(arg, "--")
		key, value, _ := strings.Cut(flag, " ")
		if args[i] = strings.ReplaceAll(strings.ToLower(key), "-", "_"); isFlag {
			args[i] += ": " + cmp.Or(value, "true")
		}
	}
	return fmt.Sprintf("yomp's tool %s (%s)", strings.ReplaceAll(name, " ", "_"), strings.Join(args, ", "))
}

// task states the objective and a Todo, and says nothing twice.
func (w *writer) task(todo *model.Todo, heading string) {
	if objective := w.b.Goal.Objective; objective != todo.Title {
		w.section("Goal")
		w.line("%s", objective)
	}
	if direction := w.b.Goal.Direction; direction.Version > 0 {
		w.section(fmt.Sprintf("Direction (version %d, from a replan)", direction.Version))
		w.labelled("Approach", direction.Approach)
		w.labelled("Acceptance", direction.Acceptance)
	}
	w.section(heading + " (" + todo.ID + ")")
	w.text(todo)
	if todo.Replaces != "" {
		w.line("\nAn agent wrote that to succeed this Todo, whose purpose it must still serve:")
		w.text(w.related(todo.Replaces))
	}
	if todo.ParentID != "" {
		if parent := w.related(todo.ParentID); parent.Title != w.b.Goal.Objective {
			w.line("\nIt is one part of: %s", model.Clip(parent.Title, 200))
		}
	}
}

func (w *writer) labelled(label, text string) {
	if text != "" {
		w.line("%s: %s", label, text)
	}
}

func (w *writer) text(todo *model.Todo) {
	w.line("%s", todo.Title)
	if todo.Body != "" {
		w.line("\n%s", todo.Body)
	}
}

func (w *writer) terms() {
	todo, goal := w.todo, w.b.Goal
	w.line("")
	if todo.Attempt.Split {
		w.line("Its children are finished. Do what is left.")
	}
	if todo.Check != "" {
		w.line("Check, which must pass: %s", todo.Check)
	}
	if len(todo.WriteScopes) > 0 {
		w.line("Write only in: %s", strings.Join(todo.WriteScopes, ", "))
	}
	w.section("Rules")
	if goal.Check != "" && goal.Check != todo.Check {
		w.line("The Goal's check, not to be broken: %s", goal.Check)
	}
	if pins := w.Pins; len(pins)+len(goal.Protect) > 0 {
		if len(pins) == 0 {
			pins = goal.Protect
		}
		w.line("Change only with the owner's approval: %s", model.List(pins, max(len(goal.Protect), 20)))
	}
	w.section("This folder")
	if len(w.Conflicts) > 0 {
		w.line("Other work has landed and conflicts with yours. Resolve the conflicts in: %s", model.List(w.Conflicts, 50))
	}
	if len(w.Ignored) > 0 {
		w.line("git ignores these, so the check does not see them: %s", model.List(w.Ignored, 10))
	}
	for _, pointer := range w.Elsewhere {
		w.line("%s", pointer)
	}
	if w.Setup != nil {
		w.failure("Set-up failed in this folder", w.Setup)
	}
}

func (w *writer) answers(todo *model.Todo) {
	w.section("The owner's corrections, which come before all else")
	steers := todo.Attempt.Steers
	if todo == w.todo { // a review or a replan only reads of them
		steers = w.b.Steers(todo)
	}
	for _, steer := range steers {
		w.line("- %s", steer.Text)
	}
	w.section("The owner's answers")
	for _, gate := range w.b.Answers(todo, w.b.Turn.AgentID) {
		w.kept.Answers = append(w.kept.Answers, gate)
		w.line("- %s\n  %s. %s", model.Clip(gate.Question, 400), strings.ToUpper(string(gate.Status)), gate.Note)
	}
}

func (w *writer) tried(todo *model.Todo) {
	w.turns("Earlier Turns on it, whose work is kept", w.b.Tried(todo, 3))
	if objection := todo.Attempt.Objection; objection != "" {
		w.section("A review rejected the work")
		w.line("%s", objection)
	}
	if failure := todo.Attempt.Failure; failure != nil {
		w.failure("The last check failure", failure)
	}
}

func (w *writer) turns(heading string, turns []*model.Turn) {
	w.kept.Turns = append(w.kept.Turns, turns...)
	w.evidence(heading)
	for _, turn := range turns {
		w.line("- %s: %s", turn.Outcome, model.Clip(turn.Reason, 200))
		if turn.Report.Note != "" {
			w.line("  Its note: %s", model.Clip(turn.Report.Note, 2000))
		}
	}
}

func (w *writer) failure(heading string, result *model.CheckResult) {
	w.kept.Failures = append(w.kept.Failures, result)
	w.evidence(heading)
	w.quote("$ " + result.Command + "\n" + result.Output)
	w.line("It %s.", result.Ending())
}

func (w *writer) limits() {
	var left []string
	for _, meter := range w.b.Meters() {
		amount := meter.Unit.Amount(max(meter.Limit-meter.Used, 0))
		if meter.Unit == model.UnitTurns {
			amount += " after this one"
		}
		if meter.Daily {
			amount += " today"
		}
		left = append(left, amount)
	}
	if len(left) > 0 {
		w.section("Left")
		w.line("%s.", strings.Join(left, ", "))
	}
}
