package pi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Probe implements host.Host.
func (Host) Probe(ctx context.Context, env []string) (host.Info, error) {
	if _, err := proc.LookPath(program.Command, env); err != nil {
		return host.Info{}, program.Missing()
	}
	version, err := ask(ctx, env, "--version")
	if err != nil {
		return host.Info{}, err
	}
	models, err := ask(ctx, env, "--list-models")
	if err != nil {
		return host.Info{}, err
	}
	providers := providersIn(models)
	if len(providers) == 0 {
		return host.Info{}, model.Errorf(model.Unavailable, "Pi is not logged in to any provider.").
			Then("Run `pi` and give it /login, or set a provider's API key.")
	}
	billing := "the provider of Pi's model; it has credentials for " + strings.Join(providers, ", ")
	return host.BoxedInfo(host.Info{Program: program.Named(version), Billing: billing, Priced: true}), nil
}

// ask reads both streams, since off a terminal Pi answers on standard error.
func ask(ctx context.Context, env []string, flag string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, host.AskLimit)
	defer cancel()
	var out strings.Builder
	code, err := proc.Run(ctx, proc.Command{Args: []string{program.Command, flag}, Env: env, Stdout: &out, Stderr: &out})
	if err == nil && code != 0 {
		err = fmt.Errorf("it exited with status %d: %s", code, model.Clip(out.String(), 500))
	}
	if err != nil {
		return "", program.Broken(err)
	}
	return out.String(), nil
}

// providersIn reads the table of the models that Pi has credentials for.
func providersIn(table string) (providers []string) {
	columns := 0
	for line := range strings.Lines(table) {
		switch row := strings.Fields(line); {
		case len(row) > 1 && row[0] == "provider" && row[1] == "model":
			columns = len(row)
		case columns > 0 && len(row) == columns && !slices.Contains(providers, row[0]):
			providers = append(providers, row[0])
		}
	}
	return providers
}
