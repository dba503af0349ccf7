package view

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
)

// markdown writes one page of results. The pages of a Goal, joined, are one document.
func (r Results) markdown(withHeading bool) string {
	var doc strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&doc, format+"\n", args...) }
	if withHeading {
		line("# %s\n", Inline(r.Goal.Objective))
		line("- Goal: %s, %s", Inline(r.Goal.ID), r.Goal.Status)
		if r.Goal.Landed != "" {
			line("- Branch: %s", Inline(r.Goal.Branch))
		}
		line("- Spent: %s", r.Spent)
	}
	for _, result := range r.Results {
		todo := result.Todo
		line("\n## %s\n", Inline(todo.Title))
		line("- Proof: %s", cmp.Or(todo.Proof, model.Claimed))
		line("- Done: %s", todo.FinishedAt)
		if todo.Check != "" {
			line("- Check: %s", Inline(todo.Check))
		}
		if todo.Commit != "" {
			line("- Commit: %s", todo.Commit)
		}
		if result.Note != "" {
			line("\n> %s", Inline(result.Note))
		}
		if len(result.Files) > 0 {
			line("\n| File | Added | Removed |\n|---|--:|--:|")
		}
		for _, file := range result.Files {
			if file.Added == nil {
				line("| %s | binary | |", Inline(file.Path))
			} else {
				line("| %s | %d | %d |", Inline(file.Path), *file.Added, model.Known(file.Removed))
			}
		}
		if result.FilesOmitted > 0 {
			line("| and %d more | | |", result.FilesOmitted)
		}
	}
	return doc.String()
}

// Inline keeps text on its line, and from being read as markup, HTML or a link.
func Inline(text string) string {
	var safe strings.Builder
	for i, r := range op.Escape(strings.Join(strings.Fields(text), " ")) {
		if strings.ContainsRune("\\`*_[]<>#|~&!$:@", r) || i < 10 && strings.ContainsRune("-+.)", r) && strings.Trim(safe.String(), "0123456789") == "" {
			safe.WriteByte('\\')
		}
		safe.WriteRune(r)
	}
	return safe.String()
}
