// Package web is serve's HTTP interface for programs, and the guard in front of all of it.
package web

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"yomp/internal/app"
	"yomp/internal/fleet"
	"yomp/internal/model"
	"yomp/internal/op"
)

const largestRequest = 64 << 20

// API serves the operations of a fleet's projects. The token's holder has the rights of By.
type API struct {
	Fleet   *fleet.Fleet
	Access  *Access
	By      model.Actor
	Version string
}

// Route adds the API to a mux.
func (api API) Route(mux *http.ServeMux) {
	bears, reads := api.Access.Bears, api.Access.Reads
	for _, o := range app.Ops() {
		mux.Handle("POST "+pathOf(o), Only(bears, func(w http.ResponseWriter, r *http.Request) {
			result, err := api.invoke(o, r)
			answer(w, result, err)
		}))
	}
	mux.Handle("/api/", Only(bears, func(w http.ResponseWriter, r *http.Request) {
		Answer(w, nil, model.Errorf(model.NotFound, "There is no operation at %s %s.", r.Method, r.URL.Path).Then("Use POST and a command's path, such as /api/todo/add."))
	}))
	mux.Handle("GET /openapi.json", Only(reads, api.describe))
	mux.Handle("GET /api/openapi.json", Only(reads, api.describe))
	mux.Handle("GET /metrics", Only(reads, api.metrics))
	mux.Handle("GET /events", Only(reads, api.events))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		var health Health
		if challenge := r.URL.Query().Get("challenge"); challenge != "" {
			health.Proof = api.Access.Proof(r.Context().Value(http.LocalAddrContextKey).(net.Addr).String() + challenge)
		}
		Answer(w, health, nil)
	})
}

// Health is the answer of /healthz. Its proof covers the server's address, so that no other can pass it on as its own.
type Health struct {
	Proof string `json:"proof,omitempty"`
}

func pathOf(o op.Op) string { return "/api/" + strings.ReplaceAll(o.Name, " ", "/") }

func (api API) invoke(o op.Op, r *http.Request) (op.Result, error) {
	project := api.Fleet.Projects()[0]
	if id := r.URL.Query().Get("project"); id != "" {
		if project = api.Fleet.Find(id); project == nil {
			return op.Result{}, model.Errorf(model.NotFound, "There is no project %q.", model.Clip(id, 40)).Then("Take its id from the dashboard's address, after /p/.")
		}
	}
	input, err := io.ReadAll(r.Body)
	if err != nil {
		return op.Result{}, model.Errorf(model.Invalid, "The request could not be read: %v.", err).Then("Send at most 64 MiB, within a minute.")
	}
	if o.Name == "goal start" || o.Name == "chat send" {
		defer api.Fleet.Nudge()
	}
	return o.Invoke(r.Context(), project.Env, api.By, input)
}

// Answer writes a struct, or an error, as an operation's result.
func Answer(w http.ResponseWriter, value any, err error) { answer(w, op.Result{Value: value}, err) }

func answer(w http.ResponseWriter, result op.Result, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(Status(err))
	_, _ = w.Write(append(op.JSON(result, err), '\n'))
}

// Status is the HTTP status of an error, or of none.
func Status(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, ErrNoToken):
		return http.StatusUnauthorized
	case model.Is(err, model.Invalid):
		return http.StatusBadRequest
	case model.Is(err, model.OwnerOnly):
		return http.StatusForbidden
	case model.Is(err, model.NotFound):
		return http.StatusNotFound
	case model.AsError(err).Code.Refusal():
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
