// Package web serves every operation over HTTP, on loopback and behind a token.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/op"
)

const largestRequest = 64 << 20

// Serve listens until ctx ends. It tells listening the URL, with its token.
func Serve(ctx context.Context, env op.Env, by model.Actor, port int64, listening func(url string)) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return model.Errorf(model.Unavailable, "Cannot listen on port %d: %v.", port, err).Then("Choose another --port; 0 takes a free one.")
	}
	token := rand.Text()
	server := &http.Server{
		Handler: Handler(env, by, token), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	listening(fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token))
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// Handler answers POST /api/<command path>. The token's holder has the rights of by.
func Handler(env op.Env, by model.Actor, token string) http.Handler {
	env.Remote = true
	mux := http.NewServeMux()
	for _, o := range app.Ops() {
		mux.HandleFunc("POST /api/"+strings.ReplaceAll(o.Name, " ", "/"), func(w http.ResponseWriter, r *http.Request) {
			input, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
			if err != nil {
				answer(w, op.Result{}, model.Errorf(model.Invalid, "The request could not be read: %v.", err).Then("Send at most 64 MiB."))
				return
			}
			result, err := o.Invoke(r.Context(), env, by, input)
			answer(w, result, err)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		answer(w, op.Result{}, model.Errorf(model.NotFound, "There is no operation at %s %s.", r.Method, r.URL.Path).Then("Use POST and a command's path, such as /api/todo/add."))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			answer(w, op.Result{}, errNoToken)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

var errNoToken = model.Errorf(model.OwnerOnly, "The token is missing or wrong.").Then("Send the header Authorization: Bearer TOKEN, with the token that serve printed.")

func answer(w http.ResponseWriter, result op.Result, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status(err))
	_, _ = w.Write(append(op.JSON(result, err), '\n'))
}

func status(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, errNoToken):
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
