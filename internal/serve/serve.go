// Package serve is the always-on process: the dashboard, the API and the fleet, on one loopback port.
package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"yomp/internal/app"
	"yomp/internal/dashboard"
	"yomp/internal/fleet"
	"yomp/internal/model"
	"yomp/internal/web"
)

// DefaultPort is where serve listens unless told otherwise.
const DefaultPort = 8767

// Options say how to serve.
type Options struct {
	fleet.Options
	By      model.Actor // whose rights the token gives
	Port    int64
	Version string
}

// Door is the way into a running server.
type Door struct {
	URL  string `json:"url"`  // with the token
	Once string `json:"once"` // with a ticket, for a browser's command line
}

// Run serves until ctx ends, and then waits for its runners to keep their work.
func Run(ctx context.Context, o Options, listening func(Door)) error {
	// The lasting token is the owner's. An agent, or a user with no home, gets one that ends with the process.
	access, own := &web.Access{Token: rand.Text()}, files{o.Home.StateDir}
	o.Alone = !o.By.IsOwner() || o.Home.StateDir == ""
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", o.Port))
	if err != nil {
		return taken(ctx, own, o.Port, err)
	}
	defer listener.Close()
	address := listener.Addr().String()
	if !o.Alone {
		if access.Token, err = own.claim(ctx, address); err != nil {
			return err
		}
	}
	debug.SetGCPercent(50) // it is always on, so its memory matters more than its speed
	ctx, stop := context.WithCancel(ctx)
	f := fleet.Start(ctx, o.Options)
	defer func() { stop(); f.Wait() }()

	door := func() Door {
		base := "http://" + address + "/?token="
		return Door{base + access.Token, base + access.Ticket()}
	}
	mux := http.NewServeMux()
	web.API{Fleet: f, Access: access, By: o.By, Version: o.Version}.Route(mux)
	dashboard.Site{Fleet: f, Access: access, By: o.By}.Route(mux)
	mux.Handle("POST /open", web.Only(func(r *http.Request) bool { return access.Bears(r) && !o.Alone }, func(w http.ResponseWriter, r *http.Request) {
		var at app.Place
		err := json.NewDecoder(r.Body).Decode(&at)
		if err == nil {
			f.Add(at)
		}
		web.Answer(w, door(), err)
	}))
	server := &http.Server{
		Handler: web.Guard(mux), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	listening(door())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// A browser holds connections open that it has yet to use.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// taken explains why a port cannot be had. Whatever has it is left alone.
func taken(ctx context.Context, own files, port int64, cause error) error {
	if own.answers(ctx, fmt.Sprint("127.0.0.1:", port)) {
		return model.Errorf(model.Unavailable, "yomp already serves on port %d.", port).Then("Open it with yomp dashboard.")
	}
	return model.Errorf(model.Unavailable, "Cannot listen on port %d: %v.", port, cause).
		Then("If another program has it, end that yourself, or choose another --port; 0 takes a free one.")
}
