// Package claude runs agents with Anthropic's Claude Code.
package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"

	"yomp/internal/confine"
	"yomp/internal/host"
)

var program = host.Program{Name: "Claude Code", Command: "claude", Package: "@anthropic-ai/claude-code"}

// Host runs `claude --print`.
type Host struct{}

// Run implements host.Host.
func (Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	return guarding(ctx, launch, func(launch host.Launch, open func(host.Launch) *run) host.Result {
		return host.Drive(ctx, program.Name, launch, observe, func(launch host.Launch) host.Dialect { return open(launch) })
	})
}

// guarding sets up the sandbox or the box, has drive open runs in it, and clears up.
func guarding(ctx context.Context, launch host.Launch, drive func(launch host.Launch, open func(host.Launch) *run) host.Result) host.Result {
	defer removePlaceholders(launch.Dir)
	projects, gitFolder := filepath.Join(configFolder(launch.Env), "projects"), commonGitFolder(ctx, launch)
	guard, _ := chooseGuard(ctx, launch.Env)
	settings := settingsFor(launch, guard, gitFolder)
	var box *confine.Box
	switch guard {
	case boxed:
		relayed, stop, err := host.RelayTools(ctx, launch)
		if err != nil {
			return host.Result{Thread: launch.Thread, Failure: &host.Failure{Class: host.NotStarted, Message: fmt.Sprintf("yomp's tools could not start: %v.", err)}}
		}
		defer stop()
		launch, box = relayed, boxFor(launch, gitFolder)
	case sandboxed:
		defer standAlone(launch.Dir)()
		if runtime.GOOS == "linux" {
			defer reserveGuardedNames(launch.Dir)()
			defer ignorePlaceholders(launch.Dir)()
		}
	}
	return drive(launch, func(launch host.Launch) *run {
		r := &run{launch: launch, settings: settings, box: box, log: &transcripts{projects: projects, thread: launch.Thread}}
		r.log.skip()
		return r
	})
}

type mcpServer struct {
	Command    string   `json:"command"`
	Args       []string `json:"args,omitempty"`
	AlwaysLoad bool     `json:"alwaysLoad"` // or else the agent must first search for the tools
}

// Args implements host.Dialect.
func (r *run) Args() []string {
	// Unlike bypassPermissions, these modes work as root and keep edits in the worktree.
	mode := "acceptEdits"
	if r.launch.ReadOnly {
		mode = "dontAsk"
	}
	args := []string{
		program.Command, "--print", "--output-format=stream-json", "--verbose",
		"--permission-mode=" + mode, "--settings=" + encode(r.settings),
		"--strict-mcp-config", // a worktree's own servers would run outside the sandbox
	}
	// The server inherits the whole environment, so Tools.Env needs no mention.
	if tools := r.launch.Tools; tools.Command != "" {
		args = append(args, `--mcp-config={"mcpServers":{"yomp":`+encode(mcpServer{tools.Command, tools.Args, true})+`}}`)
	}
	if r.launch.Model != "" {
		args = append(args, "--model="+r.launch.Model)
	}
	if r.launch.Thread != "" {
		args = append(args, "--resume="+r.launch.Thread)
	}
	if r.launch.MaxUSD > 0 {
		args = append(args, "--max-budget-usd="+dollars(r.launch.MaxUSD))
	}
	if r.box != nil {
		return r.box.Wrap(args)
	}
	return args
}

func dollars(amount float64) string { return strconv.FormatFloat(amount, 'f', -1, 64) }

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
