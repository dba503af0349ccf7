package checkpoint

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"yomp/internal/host"
	"yomp/internal/host/claude"
	"yomp/internal/host/codex"
	"yomp/internal/host/pi"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Thread is a host's conversation, and the Todo that it last worked on.
type Thread struct {
	Host   string `json:"host"`
	ID     string `json:"thread_id"`
	TodoID string `json:"todo_id,omitempty"`
}

func (t Thread) path() string { return threadsDir + t.Host + "/" + t.ID + ".jsonl" }

// archivist is nil for a host whose threads cannot be copied.
func archivist(name string) host.Archivist {
	switch name {
	case "codex":
		return codex.Host{}
	case "claude":
		return claude.Host{}
	case "pi":
		return pi.Host{}
	}
	return nil
}

// threadsOf lists the thread of the Goal's latest work, and those that its unfinished Todos would resume.
func threadsOf(tx *store.Tx, b *kernel.Board, plan *kernel.Plan) (threads []Thread) {
	add := func(t Thread) {
		if t.ID != "" && !slices.ContainsFunc(threads, func(o Thread) bool { return o.ID == t.ID || o.TodoID == t.TodoID }) {
			threads = append(threads, t)
		}
	}
	for _, turn := range b.Recent(1) {
		if attempt := b.Todo(turn.TodoID).Attempt; turn.Managed() {
			add(Thread{attempt.Host, attempt.Thread, turn.TodoID})
			continue
		}
		// The hooks name an Agent after its host and the end of its thread's id.
		hostName, ending, _ := strings.Cut(turn.AgentID, "-")
		for _, id := range store.Values[string](tx, `SELECT thread_id FROM threads WHERE goal_id = $1`, b.Goal.ID) {
			if ending != "" && strings.HasSuffix(id, ending) {
				add(Thread{hostName, id, turn.TodoID})
			}
		}
	}
	for _, todo := range plan.Todos {
		if !todo.Finished() {
			add(Thread{todo.Attempt.Host, todo.Attempt.Thread, todo.ID})
		}
		todo.Attempt.Thread = "" // so that no fork can ever resume the original
	}
	return threads
}

// addThreads copies each thread's own file, and nothing else of its host's folder.
func (d *draft) addThreads(threads []Thread) (notes []string, err error) {
	for _, t := range threads {
		var path string
		if a := archivist(t.Host); a != nil && uuid.Validate(t.ID) == nil {
			path = a.FindThread(os.Environ(), t.ID)
		}
		if path == "" {
			notes = append(notes, fmt.Sprintf("No file of the %s thread %s was found, so a fork starts a new thread.", t.Host, t.ID))
			continue
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = d.addText(t.path(), text[:bytes.LastIndexByte(text, '\n')+1]) // its host may be in the middle of a line
		}
		if err != nil {
			return nil, err
		}
		d.Threads = append(d.Threads, t)
	}
	return notes, nil
}

// assignThreads names a copy of each thread, and gives it to its Todo. That of finished work goes
// to the preferred Todo, or else to the first unfinished one that has none.
func (c *checkpoint) assignThreads(plan *kernel.Plan, ids map[string]string, preferred *model.Todo) []Thread {
	copies := make([]Thread, len(c.Threads))
	for _, todo := range plan.Todos {
		todo.Attempt.Thread = ""
	}
	give := func(i int, fits func(*model.Todo) bool) {
		for _, todo := range plan.Todos {
			if copies[i].TodoID == "" && todo.Kind == model.Work && !todo.Finished() && todo.Attempt.Thread == "" && fits(todo) {
				todo.Attempt.Host, todo.Attempt.Thread, copies[i].TodoID = copies[i].Host, copies[i].ID, todo.ID
			}
		}
	}
	for i, t := range c.Threads {
		copies[i] = Thread{Host: t.Host, ID: uuid.Must(uuid.NewV7()).String()}
		give(i, func(todo *model.Todo) bool { return todo.ID == ids[t.TodoID] })
	}
	for i := range copies {
		give(i, func(todo *model.Todo) bool { return todo == preferred })
		give(i, func(todo *model.Todo) bool { return todo.Status == model.Open })
		give(i, func(*model.Todo) bool { return true })
	}
	return copies
}

// placeThreads writes the copies where their hosts look, and lists the files that it has made.
func (c *checkpoint) placeThreads(copies []Thread) (paths []string, err error) {
	for i, t := range c.Threads {
		text, err := c.read(t.path())
		if err != nil {
			return paths, err
		}
		path := archivist(t.Host).PlaceThread(os.Environ(), copies[i].ID, time.Now())
		paths = append(paths, path)
		if _, err := create(path, writing(bytes.ReplaceAll(text, []byte(`"`+t.ID+`"`), []byte(`"`+copies[i].ID+`"`)))); err != nil {
			return paths, model.Errorf(model.Failed, "The copy of the thread cannot be written: %v.", err).Then("Make that folder writable, and fork again.")
		}
	}
	return paths, nil
}
