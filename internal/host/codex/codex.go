// Package codex runs agents with OpenAI's Codex CLI.
package codex

import (
	"context"
	"encoding/json"
	"path/filepath"

	"yomp/internal/host"
	"yomp/internal/proc"
)

var program = host.Program{Name: "Codex", Command: "codex", Package: "@openai/codex"}

// Host runs `codex exec`.
type Host struct{}

// Run implements host.Host. Codex's read-only sandbox has no exceptions, so a
// ReadOnly launch gets neither Writable nor Network.
func (Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	defer removePlaceholders(launch.Dir)
	for _, folder := range launch.Writable {
		defer share(folder)()
	}
	return host.Drive(ctx, program.Name, launch, observe, func(launch host.Launch) host.Dialect { return newRun(launch) })
}

func newRun(launch host.Launch) *run {
	r := &run{launch: launch, log: newRollouts(sessionsFolder(launch.Env), launch.Thread)}
	r.log.skip()
	return r
}

// Args implements host.Dialect.
func (r *run) Args() []string {
	args := append([]string{program.Command, "exec", "--json", "--skip-git-repo-check"}, settings(r.launch)...)
	if dir, err := filepath.Abs(r.launch.Dir); err == nil {
		args = append(args, "--cd", dir) // or else a resumed thread goes back to its old folder
	}
	if r.launch.Model != "" {
		args = append(args, "--model="+r.launch.Model)
	}
	if r.launch.Thread != "" {
		return append(args, "resume", "--", r.launch.Thread, "-")
	}
	return append(args, "-")
}

// settings are laid over the user's own, for `exec` and `app-server` alike.
func settings(launch host.Launch) (args []string) {
	set := func(key string, value any) { args = append(args, "-c", key+"="+toml(value)) }
	set("approval_policy", "never")
	set("allow_login_shell", false)                     // a login shell can reset the PATH that the check runs with
	set("features.unbounded_connection_retries", false) // or else it waits for ever when offline

	args = append(args, sandbox(launch)...)
	if tools := launch.Tools; tools.Command != "" {
		set("features.mcp_connection_sharing", false) // sharing delays every exit by 2 s
		set("mcp_servers.yomp.command", tools.Command)
		set("mcp_servers.yomp.args", append([]string{}, tools.Args...))
		set("mcp_servers.yomp.env_vars", append([]string{proc.MarkVariable}, tools.Env...))
		set("mcp_servers.yomp.default_tools_approval_mode", "approve")
		set("mcp_servers.yomp.enabled", true)
		set("mcp_servers.yomp.required", true)
		set("mcp_servers.yomp.tool_timeout_sec", 24*60*60) // a tool may run a check; the runner has the deadline
	}
	return args
}

// toml relies on JSON's strings, lists, numbers and booleans being TOML's too.
func toml(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
