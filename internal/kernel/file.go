package kernel

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
)

// entry is one line of a file of Todos.
type entry struct {
	Draft
	Key string `json:"key"`

	line  int
	todo  *model.Todo
	after []*entry // those in the same file
	state visit
}

type visit int

const (
	unvisited visit = iota
	visiting
	visited
)

// addFile adds a file's Todos, all or none. flags fill in what a line leaves out.
func (b *Board) addFile(text string, flags Draft, parent *model.Todo) (Added, error) {
	if flags.Title != "" {
		return Added{}, model.Errorf(model.Invalid, "Both a title and a file were given.").Then("Give one or the other.")
	}
	var faults faults
	entries, byKey := b.readEntries(text, flags, &faults)
	for _, e := range entries {
		for _, name := range e.After {
			if earlier := byKey[name]; earlier != nil {
				e.after = append(e.after, earlier)
				b.link(e.todo.ID, model.Wait{Kind: model.WaitAfter, ID: earlier.todo.ID}, true)
			} else if len(name) < 4 || b.comeAfter(e.todo, []string{name}) != nil {
				// A short mistyped key must not pass for the start of some Todo's id.
				faults.add(e.line, model.Errorf(model.NotFound, "%q is neither a key in this file nor the id of a Todo.", name).Then("Correct what the line comes after."))
			}
		}
	}
	for _, e := range entries {
		if looped := e.cycle(); looped != nil {
			faults.add(looped.line, model.Errorf(model.Conflict, "Key %q comes after itself, which makes a cycle.", looped.Key).Then("Leave out the dependency that closes it."))
			break
		}
	}
	if err := faults.err(); err != nil {
		return Added{}, err
	}

	added := Added{Added: len(entries), Keys: map[string]string{}}
	for _, e := range entries {
		b.adopt(parent, e.todo)
		b.insert(e.todo)
		if e.Key != "" {
			added.Keys[e.Key] = e.todo.ID
		}
	}
	if len(entries) > 0 {
		b.record("todo.added", entries[0].todo.ID, nil, model.Plural(len(entries), "Todo")+" from a file")
	}
	return added, nil
}

func (b *Board) readEntries(text string, flags Draft, faults *faults) (entries []*entry, byKey map[string]*entry) {
	byKey = map[string]*entry{}
	// JSON cannot hold a bare carriage return, so one can only end a line.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for number, line := range strings.Split(text, "\n") {
		// Files that were joined keep their byte order marks.
		if line = strings.Trim(line, " \t\ufeff\u00a0\x1a"); line == "" {
			continue
		}
		e := &entry{line: number + 1}
		if err := op.Decode(json.RawMessage(line), e); err != nil {
			faults.add(e.line, err)
			continue
		}
		e.Body, e.Priority, e.Check = cmp.Or(e.Body, flags.Body), cmp.Or(e.Priority, flags.Priority), cmp.Or(e.Check, flags.Check)
		e.Assignee, e.NotBefore = cmp.Or(e.Assignee, flags.Assignee), cmp.Or(e.NotBefore, flags.NotBefore)
		e.Until, e.Every = cmp.Or(e.Until, flags.Until), cmp.Or(e.Every, flags.Every)
		e.After, e.WriteScope = append(e.After, flags.After...), append(e.WriteScope, flags.WriteScope...)
		var unmet model.Unmet
		e.todo, unmet = b.draft(e.Draft)
		faults.add(e.line, unmet.Err())
		if first := byKey[e.Key]; first != nil {
			faults.add(e.line, model.Errorf(model.Invalid, "Key %q is also on line %d.", e.Key, first.line).Then("Give each line its own key."))
		} else if e.Key != "" {
			byKey[e.Key] = e
		}
		entries = append(entries, e)
	}
	return entries, byKey
}

// cycle finds an entry that comes after itself.
func (e *entry) cycle() *entry {
	switch e.state {
	case visiting:
		return e
	case visited:
		return nil
	}
	e.state = visiting
	for _, earlier := range e.after {
		if looped := earlier.cycle(); looped != nil {
			return looped
		}
	}
	e.state = visited
	return nil
}

// faults are a file's first few errors, and a count of all.
type faults struct {
	first model.Unmet
	count int
}

func (f *faults) add(line int, err error) {
	if err == nil {
		return
	}
	if f.count++; f.count <= 20 {
		cause := model.AsError(err)
		f.first.Add(model.Errorf(cause.Code, "Line %d: %s", line, cause.Message).Then("%s", cause.Next))
	}
}

func (f *faults) err() error {
	if f.count == 0 {
		return nil
	}
	summary := "Nothing was added."
	if more := f.count - len(f.first); more > 0 {
		summary = "There are " + strconv.Itoa(more) + " more errors. " + summary
	}
	f.first.Add(model.Errorf(model.Invalid, "%s", summary).Then("The file takes one JSON object a line. Correct it and add it again."))
	return f.first.Err()
}
