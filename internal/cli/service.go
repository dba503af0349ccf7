package cli

import (
	"cmp"
	"context"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/serve"
	"yomp/internal/service"
)

type serviceInput struct {
	Port *int64 `json:"port" help:"port on 127.0.0.1 (default 8767)"`
}

func (s *session) installService(ctx context.Context, project app.Project, by model.Actor, in serviceInput) error {
	return s.changeService(by, func() (service.Report, error) {
		return service.Install(ctx, project.StateDir, *cmp.Or(in.Port, new(int64(serve.DefaultPort))))
	})
}

func (s *session) uninstallService(ctx context.Context, project app.Project, by model.Actor, _ struct{}) error {
	return s.changeService(by, func() (service.Report, error) { return service.Uninstall(ctx, project.StateDir) })
}

func (s *session) changeService(by model.Actor, change func() (service.Report, error)) error {
	if !by.IsOwner() {
		return model.Errorf(model.OwnerOnly, "The service has the owner's rights, and this caller is an agent.").Then("Ask the owner to run this in their own terminal.")
	}
	report, err := change()
	if err != nil {
		return err
	}
	return s.print(op.Result{Value: &report})
}

func (p *page) service(report *service.Report) {
	p.line("%s: %s", capital(report.Change), report.File)
	if report.Port != 0 {
		p.line("yomp serves on port %d. Open it with: yomp dashboard\nRead its log with: %s", report.Port, report.Log)
	}
	for _, note := range report.Notes {
		p.line("\n%s", note)
	}
}
