// Package dashboard is the owner's pages. They are drawn on the server from what
// operations return, and hold no rules. A page's forms post to the page itself.
package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"time"

	"yomp/internal/fleet"
	"yomp/internal/model"
	"yomp/internal/web"
)

//go:embed pages static
var files embed.FS

// Site serves the pages of a fleet's projects, with the rights of By.
type Site struct {
	Fleet  *fleet.Fleet
	Access *web.Access
	By     model.Actor
}

// Route adds the pages to a mux.
func (s Site) Route(mux *http.ServeMux) {
	const goal, talk = "/p/{project}/{goal}", "/chat/{project}/{id}"
	for pattern, page := range map[string]func(*visit) error{
		"/{$}":      home,
		"/new":      newGoal,
		"/settings": machineSettings,

		"/chat":                     conversations,
		talk:                        conversation,
		talk + "/stream/{message}":  streamReply,
		talk + "/files/{message}":   attachmentPage,
		talk + "/reports/{period}":  findPeriod,
		talk + "/outputs/{request}": downloadOutput,

		goal:                             goalPage,
		goal + "/todos":                  todoList,
		goal + "/todos/new":              newTodo,
		goal + "/todos/{id}":             todoPage,
		goal + "/turns":                  turnList,
		goal + "/turns/{id}":             turnPage,
		goal + "/gates/{id}":             gatePage,
		goal + "/results":                results,
		goal + "/reports":                reports,
		goal + "/reports/{id}":           periodPage,
		goal + "/schedules":              schedules,
		goal + "/research":               researchHome,
		goal + "/research/usage":         researchUsage,
		goal + "/research/records/{id}":  researchRecord,
		goal + "/research/analyses/{id}": researchAnalysis,
		goal + "/research/packs/{id}":    researchSource,
		goal + "/research/export.json":   exportResearch,
		goal + "/research/export.md":     exportResearch,
		goal + "/settings":               goalSettings,
		goal + "/results.md":             exportResults,
		goal + "/sources.zip":            downloadSources,
		goal + "/turns/{id}/log":         downloadLog,
		goal + "/turns/{id}/patch":       downloadTurnPatch,
		goal + "/todos/{id}/patch":       downloadTodoPatch,
		goal + "/todos/{id}/file":        downloadFile,

		"/": func(*visit) error { return errNoPage },
	} {
		mux.Handle(pattern, s.handler(page))
	}
	// These say nothing of any Goal, and a browser asks for a manifest without its cookie.
	for _, pattern := range []string{"GET /static/{file}", "GET /static/icons/{file}"} {
		mux.HandleFunc(pattern, static)
	}
	mux.HandleFunc("GET /manifest.webmanifest", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/manifest+json")
		http.ServeFileFS(w, r, files, "static/manifest.json")
	})
}

var errNoPage = model.Errorf(model.NotFound, "There is no page at this address.").Then("Go on from Home.")

// static lets a browser keep a file for as long as it is the same.
func static(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	content, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

const (
	largestForm   = 4 << 20
	largestUpload = 32 << 20 // room for four images, and for a refusal that says which was too large
)

func (s Site) handler(page func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && s.Access.Exchange(w, r) {
			return
		}
		limit := int64(largestForm)
		if strings.HasPrefix(r.URL.Path, "/chat") {
			limit = largestUpload
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		v := s.visit(w, r)
		err := v.admit()
		if err == nil {
			err = v.survey()
		}
		if err == nil {
			err = page(v)
		}
		if err != nil {
			v.Problem = model.AsError(err)
			if v.status = web.Status(err); v.draw("error", http.StatusText(v.status), v.status) != nil {
				web.Answer(w, nil, err)
			}
		}
	}
}
