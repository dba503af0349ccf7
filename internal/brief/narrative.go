package brief

// narrative is the brief of a Turn on a report Todo, whose body holds the facts.
func (w *writer) narrative() {
	w.section("Goal")
	w.line("%s", w.b.Goal.Objective)
	w.section("Your Todo (" + w.todo.ID + ")")
	w.line("The owner is about to get the report below. Write the narrative that opens it: what this work means for the objective, and what deserves their attention.")
	w.line("Write a few short paragraphs of plain text, in the language of the objective. Say only what the facts support, and cite a Todo by its id in square brackets.")
	w.evidence("The facts")
	w.quote(w.todo.Body)
	w.section("An earlier narrative was refused")
	w.line("%s", w.todo.Attempt.Objection)
	w.limits()
	w.section("How to end this Turn")
	if w.line("Change nothing. Give the narrative with %s.", w.call("done", "--note NARRATIVE")); w.b.Turn.Managed() {
		w.line("Otherwise your last words are taken for it.")
	}
}
