package runner

import (
	"context"
	"os"
	"path/filepath"

	"yomp/internal/host"
	"yomp/internal/host/claude"
	"yomp/internal/host/codex"
	"yomp/internal/host/command"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/verify"
)

func (r *runner) hostNamed(name string) host.Host {
	switch {
	case r.Host != nil:
		return r.Host
	case name == "codex":
		return codex.Host{}
	case name == "claude":
		return claude.Host{}
	}
	return command.Host{Line: r.settings.AgentCommand}
}

// chooseHost probes the host that was asked for, or else each installed one until one is ready.
func (r *runner) chooseHost(ctx context.Context) (host.Info, error) {
	names := []string{r.settings.Host}
	if r.settings.Host == "" {
		names = nil
		for _, name := range []string{"codex", "claude"} {
			if _, err := proc.LookPath(name, nil); err == nil {
				names = append(names, name)
			}
		}
	}
	var unmet model.Unmet
	for _, name := range names {
		info, err := r.hostNamed(name).Probe(ctx, r.environ())
		if err == nil {
			r.settings.Host, r.host = name, r.hostNamed(name)
			return info, nil
		}
		unmet.Add(err)
	}
	if len(names) == 0 {
		unmet.Add(model.Errorf(model.Unavailable, "No coding agent was found: neither codex nor claude is on the PATH.").
			Then("Install Codex (npm install -g @openai/codex) or Claude Code (npm install -g @anthropic-ai/claude-code), or give your own agent with --agent-cmd."))
	}
	return host.Info{}, unmet.Err()
}

// environ is a host's environment. An agent can always call yomp by name.
func (r *runner) environ() []string {
	env := verify.Environ()
	if _, err := proc.LookPath("yomp", env); err != nil {
		env = append(env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(r.Self))
	}
	return env
}
