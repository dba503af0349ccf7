package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Probe implements host.Host.
func (Host) Probe(ctx context.Context, env []string) (host.Info, error) {
	version, err := program.Version(ctx, env)
	if err != nil {
		return host.Info{}, err
	}
	setup, err := readSetup(ctx, env)
	if model.Is(err, model.Unavailable) {
		return host.Info{}, err
	} else if err != nil {
		return host.Info{}, program.Broken(err)
	}
	billing, err := setup.billing(env)
	if err != nil {
		return host.Info{}, err
	}
	if runtime.GOOS == "linux" {
		// Where the sandbox cannot start, the agent runs and pays but every command fails.
		if _, err := host.Ask(ctx, env, program.Command, "sandbox", "--", "true"); err != nil {
			return host.Info{}, model.Errorf(model.Unavailable, "Codex's sandbox does not start here: %v", err).
				Then("Allow user namespaces on this machine or container, update Codex, or choose another host with --host.")
		}
	}
	return host.Info{
		Program:  version,
		Billing:  billing,
		Sandbox:  "Codex's own: commands can write only the worktree, caches and temporary files",
		Confined: true,
		Windows:  billing == subscription,
	}, nil
}

// setup is Codex's own account of its settings and login.
type setup struct {
	Config struct {
		Provider  string `json:"model_provider"`
		Providers map[string]struct {
			Key string `json:"env_key"`
		} `json:"model_providers"`
	}
	Account            *struct{ Type string }
	RequiresOpenaiAuth bool
}

const questions = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"yomp","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"config/read","params":{}}
{"id":3,"method":"account/read","params":{}}
`

// readSetup asks the app server, because `codex login status` knows nothing of
// other providers, and the settings come in layers that only Codex can merge.
func readSetup(ctx context.Context, env []string) (s setup, err error) {
	ctx, cancel := context.WithTimeout(ctx, host.AskLimit)
	defer cancel()
	// The server exits at the end of its input, whether it has answered or not.
	open, hangUp := io.Pipe()
	defer hangUp.Close()
	unanswered := strings.Count(questions, `"id"`)
	stdout := &host.Lines{Each: func(line []byte) {
		reply := struct {
			ID     int
			Result *setup
			Error  *struct{ Message string }
		}{Result: &s}
		if json.Unmarshal(line, &reply) != nil || reply.ID == 0 {
			return
		}
		switch {
		case reply.Error == nil:
		case strings.Contains(reply.Error.Message, "routing discovery"):
			err = model.Errorf(model.Unavailable, "Codex cannot confirm its ChatGPT login with the service: %s.", reply.Error.Message).
				Then("Check the network, or run `codex login` again.")
		default:
			err = errors.New(reply.Error.Message)
		}
		if unanswered--; unanswered == 0 {
			_ = hangUp.Close()
		}
	}}
	stderr := proc.NewTail(500)
	_, _ = proc.Run(ctx, proc.Command{
		Args:   []string{program.Command, "app-server"},
		Env:    env,
		Stdin:  io.MultiReader(strings.NewReader(questions), open),
		Stdout: stdout,
		Stderr: stderr,
	})
	if err == nil && unanswered > 0 {
		err = fmt.Errorf("it did not report its settings. %s", strings.TrimSpace(stderr.String()))
	}
	return s, err
}

const subscription = "your ChatGPT subscription, from Codex's login"

// billing follows the order in which `codex exec` chooses its credentials.
func (s setup) billing(env []string) (string, error) {
	provider := s.Config.Provider
	switch key := s.Config.Providers[provider].Key; {
	case key != "" && proc.Getenv(env, key) == "":
		return "", model.Errorf(model.Unavailable, "Codex's provider %q needs a key in %s, which is not set.", provider, key).
			Then("Set %s, or change model_provider in Codex's config.toml.", key)
	case key != "":
		return fmt.Sprintf("the provider %q in Codex's settings, with the key in %s", provider, key), nil
	case !s.RequiresOpenaiAuth:
		return fmt.Sprintf("the provider %q in Codex's settings", provider), nil
	case proc.Getenv(env, "CODEX_API_KEY") != "":
		return "the OpenAI API, paid by the token, because CODEX_API_KEY is set; unset it to use Codex's login", nil
	case s.Account == nil:
		return "", model.Errorf(model.Unavailable, "Codex is not logged in.").
			Then("Run `codex login`, or set CODEX_API_KEY to pay by the token.")
	case s.Account.Type == "chatgpt":
		return subscription, nil
	case s.Account.Type == "apiKey":
		return "the OpenAI API, paid by the token, with the key saved by Codex's login", nil
	}
	return fmt.Sprintf("the %s account from Codex's login", s.Account.Type), nil
}
