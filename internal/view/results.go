package view

import (
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
)

// Results is the result of `results`.
type Results struct {
	Goal       *model.Goal `json:"goal"`
	Spent      model.Spend `json:"spent"`
	Results    []Result    `json:"results"`
	NextOffset int64       `json:"next_offset,omitempty"`
	Markdown   string      `json:"markdown,omitempty"`
}

// Result is one Todo that is done.
type Result struct {
	Todo         *model.Todo `json:"todo"`
	TurnID       string      `json:"turn_id,omitempty"` // its last
	Note         string      `json:"note,omitempty"`
	Files        []git.Edit  `json:"files,omitempty"`
	FilesOmitted int         `json:"files_omitted,omitempty"`
	Diff         *Diff       `json:"diff,omitempty"`
}

type resultsInput struct {
	TodoID   string `json:"todo_id" help:"only this Todo, with its diff"`
	Markdown bool   `json:"markdown" help:"write them as a Markdown document"`
	Limit    *int64 `json:"limit" help:"most to show (default 50)"`
	Offset   int64  `json:"offset" help:"the last page's next_offset"`
}

// mostFiles bounds the files that are listed for one Todo.
const mostFiles = 100

func results(call *op.Call, in resultsInput) (r Results, err error) {
	var commits []string
	err = call.DB.Read(call.Context, kernel.Attending(call.By, func(b *kernel.Board) error {
		r = Results{Goal: b.Goal, Spent: b.Goal.Spend(), Results: []Result{}}
		todos, err := in.choose(b, &r.NextOffset)
		for _, todo := range todos {
			result := Result{Todo: todo}
			// The Turn that landed work after a review did none of it.
			for _, turn := range b.Tried(todo, 3) {
				if !turn.Free {
					result.TurnID, result.Note = turn.ID, turn.Report.Note
				}
			}
			if r.Results = append(r.Results, result); todo.Commit != "" {
				commits = append(commits, todo.Commit)
			}
		}
		return err
	}))
	var edits map[string][]git.Edit
	if repo, inGit := git.Locate(call.Dir); err == nil && inGit && len(commits) > 0 {
		edits, err = repo.Edits(commits)
	}
	for i := range r.Results {
		result := &r.Results[i]
		files := edits[result.Todo.Commit]
		result.Files, result.FilesOmitted = files[:min(len(files), mostFiles)], max(len(files)-mostFiles, 0)
		if in.TodoID != "" && files != nil {
			result.Diff = diff(call.Env, result.Todo.Commit+"^", result.Todo.Commit)
		}
	}
	if in.Markdown && err == nil {
		r.Markdown = r.markdown(in.Offset == 0)
	}
	return r, err
}

// choose passes over reviews and replans, which deliver nothing.
func (in resultsInput) choose(b *kernel.Board, next *int64) (work []*model.Todo, err error) {
	if in.TodoID != "" {
		todo, err := b.FindTodo(in.TodoID)
		if err != nil || todo.Status != model.Done {
			return nil, err
		}
		return []*model.Todo{todo}, nil
	}
	limit, offset := op.Size(in.Limit, 50), in.Offset
	for len(work) < limit && offset < b.Goal.Todos.Done {
		page := b.ListFrom(model.Done, offset, limit-len(work))
		for _, todo := range page {
			if todo.Kind == model.Work {
				work = append(work, todo)
			}
		}
		offset += int64(max(len(page), 1))
	}
	if offset < b.Goal.Todos.Done {
		*next = offset
	}
	return work, nil
}
