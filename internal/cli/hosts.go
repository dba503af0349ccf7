package cli

import (
	"context"
	"encoding/json"
	"os"

	"yomp/internal/app"
	"yomp/internal/hook"
	"yomp/internal/install"
	"yomp/internal/model"
	"yomp/internal/op"
)

func (s *session) hook(ctx context.Context, project app.Project, by model.Actor, in hook.Input) error {
	if by.TurnID != "" {
		return nil // a runner launched this host, and drives it itself
	}
	var event hook.Event
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		return model.Errorf(model.Invalid, "Standard input holds no hook event: %v.", err)
	}
	reply, err := hook.Answer(ctx, project.Env, in, event)
	if err != nil || reply == (hook.Reply{}) {
		return err
	}
	return json.NewEncoder(s.stdout).Encode(reply)
}

func (s *session) setup(_ context.Context, project app.Project, _ model.Actor, in install.Input) error {
	report, err := install.Run(project.Dir, in)
	if err != nil {
		return err
	}
	return s.print(op.Result{Value: &report})
}

func (p *page) installation(report *install.Report) {
	for _, file := range report.Files {
		p.line("%-9s %s (%s)", capital(string(file.Change)), file.Path, file.Holds)
	}
	for _, note := range report.Notes {
		p.line("\n%s", note)
	}
}
