package cli

import (
	"cmp"
	"context"
	"fmt"

	"yomp/internal/app"
	"yomp/internal/demo"
	"yomp/internal/fleet"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/serve"
)

type serveInput struct {
	Port *int64 `json:"port" help:"port on 127.0.0.1; 0 takes a free one (default 8767)"`
}

// showing is how a command that serves also opens the browser.
type showing struct {
	serveInput
	NoOpen bool `json:"no_open" help:"only print the URL"`
	App    bool `json:"app" help:"open it in a window of its own"`
}

// address is the result of the commands that serve.
type address struct {
	URL string `json:"url"`
}

func (s *session) serveOptions(project app.Project, by model.Actor, in serveInput) serve.Options {
	return serve.Options{Options: fleet.Options{Home: project, Log: s.stderr}, By: by, Port: *cmp.Or(in.Port, new(int64(serve.DefaultPort))), Version: version()}
}

func (s *session) serve(ctx context.Context, project app.Project, by model.Actor, in serveInput) error {
	return serve.Run(ctx, s.serveOptions(project, by, in), s.show(showing{NoOpen: true}))
}

func (s *session) dashboard(ctx context.Context, project app.Project, by model.Actor, in showing) error {
	if !by.IsOwner() {
		return model.Errorf(model.OwnerOnly, "The dashboard has the owner's rights, and this caller is an agent.").Then("Ask the owner to run yomp dashboard in their own terminal.")
	}
	door, err := serve.Join(ctx, project, in.Port)
	switch {
	case err != nil:
		return err
	case door != nil:
		s.show(in)(*door)
		return nil
	}
	return serve.Run(ctx, s.serveOptions(project, by, in.serveInput), func(door serve.Door) {
		s.show(in)(door)
		fmt.Fprintln(s.stderr, "Serving until Ctrl-C, which also pauses the Goals that run here. To keep it up: yomp service install")
	})
}

func (s *session) demoDashboard(ctx context.Context, dir string, in showing) error {
	project, agent, err := demo.Stage(ctx, dir)
	if err != nil {
		return err
	}
	in.Port = cmp.Or(in.Port, new(int64(0)))
	options := s.serveOptions(project, model.Actor{}, in.serveInput)
	options.Host = agent
	return serve.Run(ctx, options, func(door serve.Door) {
		s.show(in)(door)
		fmt.Fprintln(s.stderr, "This demo uses a scripted agent, so it needs no model and no account. Ctrl-C ends it.")
	})
}

func (s *session) show(in showing) func(serve.Door) {
	return func(door serve.Door) {
		if _ = s.print(op.Result{Value: &address{door.URL}}); in.NoOpen {
			return
		}
		if err := serve.Browse(door.Once, in.App); err != nil {
			fmt.Fprintf(s.stderr, "Could not open the browser: %v. Open that URL yourself.\n", err)
		}
	}
}
