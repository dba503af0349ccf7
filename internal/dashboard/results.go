package dashboard

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"

	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/view"
)

func results(v *visit) error {
	page, err := read[view.Results](v, "results", "limit", "20", "offset", v.Query("offset"))
	if err != nil {
		return err
	}
	return v.draw("results", v.t("Results"), page)
}

// attachment sends what is written to it as a file, which no browser will show or run.
type attachment struct {
	v          *visit
	name, kind string
	started    bool
}

func (a *attachment) Write(data []byte) (int, error) {
	if header := a.v.w.Header(); !a.started {
		header.Set("Content-Type", a.kind)
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
		header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	}
	a.started = true
	return a.v.w.Write(data)
}

const asText = "text/plain; charset=utf-8"

// download breaks the connection if a file fails midway, so that half of one cannot pass for the whole.
func (v *visit) download(name, kind string, send func(io.Writer, git.Repo) error) error {
	repo, _ := git.Locate(v.within.Dir)
	file := &attachment{v: v, name: name, kind: kind}
	err := send(file, repo)
	if err != nil && file.started {
		panic(http.ErrAbortHandler)
	}
	if err == nil {
		_, _ = file.Write(nil) // an empty file needs its name too
	}
	return err
}

func (v *visit) downloadMarkdown(name, document string) error {
	return v.download(name, "text/markdown; charset=utf-8", func(w io.Writer, _ git.Repo) error {
		_, err := io.WriteString(w, document)
		return err
	})
}

var errNotKept = model.Errorf(model.NotFound, "There is no such file to download.").Then("Go back to the page, and reload it.")

func exportResults(v *visit) error {
	return v.download(v.Goal.Goal.ID+".md", "text/markdown; charset=utf-8", func(w io.Writer, _ git.Repo) error {
		for offset := int64(0); ; {
			page, err := read[view.Results](v, "results", "markdown", "true", "limit", "500", "offset", strconv.FormatInt(offset, 10))
			if err != nil {
				return err
			}
			if _, err = io.WriteString(w, page.Markdown); err != nil || page.NextOffset == 0 {
				return err
			}
			offset = page.NextOffset
		}
	})
}

func downloadSources(v *visit) error {
	goal := v.Goal.Goal
	if goal.Landed == "" {
		return errNotKept
	}
	return v.download(goal.ID+".zip", "application/zip", func(w io.Writer, repo git.Repo) error { return repo.WriteArchive(w, goal.Landed) })
}

func (v *visit) landed() (view.Result, error) {
	page, err := read[view.Results](v, "results", "todo_id", v.r.PathValue("id"))
	if err != nil {
		return view.Result{}, err
	}
	if len(page.Results) == 0 {
		return view.Result{}, errNotKept
	}
	return page.Results[0], nil
}

// downloadFile gives only a file that the Todo changed, as it landed.
func downloadFile(v *visit) error {
	result, err := v.landed()
	for _, file := range result.Files {
		if file.Path == v.Query("path") && !file.Deleted {
			return v.download(path.Base(file.Path), "application/octet-stream", func(w io.Writer, repo git.Repo) error {
				return repo.WriteFile(w, result.Todo.Commit, file.Path)
			})
		}
	}
	return cmp.Or(err, error(errNotKept))
}

func downloadTodoPatch(v *visit) error {
	result, err := v.landed()
	if err != nil {
		return err
	}
	return v.downloadPatch(result.Diff)
}

func downloadTurnPatch(v *visit) error {
	one, err := read[view.OneTurn](v, "turn show", "id", v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.downloadPatch(one.Diff)
}

func (v *visit) downloadPatch(d *view.Diff) error {
	if d == nil {
		return errNotKept
	}
	return v.download(v.r.PathValue("id")+".patch", asText, func(w io.Writer, repo git.Repo) error { return repo.WritePatch(w, d.From, d.To) })
}

func downloadLog(v *visit) error {
	log, err := read[view.Log](v, "turn log", "id", v.r.PathValue("id"), "raw", "true", "bytes", "100000000")
	if err != nil || !log.Kept {
		return cmp.Or(err, error(errNotKept))
	}
	return v.download(v.r.PathValue("id")+".log", asText, func(w io.Writer, _ git.Repo) error {
		_, err := io.WriteString(w, plain(log.Text)+"\n")
		return err
	})
}
