package cli

import (
	"context"
	"strings"

	"yomp/internal/app"
	"yomp/internal/config"
	"yomp/internal/install"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
)

type contextInput struct {
	Host    []string `json:"host" enum:"claude,codex,pi,dsh" help:"claude, codex, pi or dsh (default: all)"`
	Project bool     `json:"project" help:"for this project's settings, not your own"`
}

// contextConfig is the result of `context config`.
type contextConfig struct {
	Delivery string         `json:"context_delivery"`
	Source   config.Source  `json:"source"`
	Needs    []install.Need `json:"needs"`
}

func (s *session) contextConfig(ctx context.Context, project app.Project, by model.Actor, in contextInput) error {
	var layer model.Config
	err := project.DB.Read(ctx, kernel.Attending(by, func(b *kernel.Board) error {
		layer = b.Goal.Config
		return nil
	}))
	// With no one Goal meant, the machine's setting is the answer.
	if err != nil && (by.GoalID != "" || model.Is(err, model.StoreFailed)) {
		return err
	}
	settings, err := config.Resolve(layer, model.Config{})
	if err != nil {
		return err
	}
	needs, err := install.Needs(project.Dir, in.Host, in.Project)
	if err != nil {
		return err
	}
	return s.print(op.Result{Value: &contextConfig{*settings.ContextDelivery, settings.Sources["context_delivery"], needs}})
}

func (p *page) contextConfig(c *contextConfig) {
	p.line("Context delivery is %s (%s). A host needs the following, which yomp setup writes.", c.Delivery, c.Source)
	for _, need := range c.Needs {
		state := "missing"
		if need.Present {
			state = "in place"
		}
		if p.line("\n%s, %s: %s (%s)", need.Host, need.Holds, need.Path, state); need.Text != "" {
			p.line("%s", indent(strings.TrimSpace(need.Text)))
		}
	}
}
