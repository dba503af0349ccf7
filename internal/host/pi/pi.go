// Package pi runs agents with the Pi coding agent.
package pi

import (
	"context"
	_ "embed" // the extension
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"yomp/internal/confine"
	"yomp/internal/host"
)

var program = host.Program{Name: "Pi", Command: "pi", Package: "@mariozechner/pi-coding-agent"}

// extension gives Pi yomp's tools, and yomp the status of a failed request.
//
//go:embed extension.js
var extension []byte

// Host runs `pi --mode json`.
type Host struct{}

// Run implements host.Host.
func (Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	folder, err := os.MkdirTemp("", "yomp-pi")
	script := filepath.Join(folder, "yomp.js")
	if err == nil {
		defer os.RemoveAll(folder)
		err = os.WriteFile(script, extension, 0o600)
	}
	if err != nil {
		return host.Result{Thread: launch.Thread, Failure: &host.Failure{Class: host.NotStarted, Message: fmt.Sprintf("yomp's extension for Pi could not be written: %v.", err)}}
	}
	own := home(launch.Env)
	return host.Boxed(ctx, launch, []host.Home{own}, func(launch host.Launch, box confine.Box) host.Result {
		tools, _ := json.Marshal(append([]string{launch.Tools.Command}, launch.Tools.Args...))
		launch.Env = append(slices.Clip(launch.Env), "YOMP_PI_TOOLS="+string(tools))
		return host.Drive(ctx, program.Name, launch, observe, func(launch host.Launch) host.Dialect {
			return &run{args: box.Wrap(arguments(launch, script, own.Path))}
		})
	})
}

func arguments(launch host.Launch, script, home string) []string {
	args := []string{program.Command, "--mode", "json", "--extension", script, "--session-dir", filepath.Join(home, "sessions", "yomp")}
	if launch.Model != "" {
		args = append(args, "--model", launch.Model)
	}
	if launch.Thread != "" {
		// With --session, Pi would go back to the worktree in which the thread began.
		args = append(args, "--fork", launch.Thread)
	}
	return append(args, "--print")
}

func home(env []string) host.Home {
	return host.Home{
		Path:  host.ConfigFolder(env, "PI_CODING_AGENT_DIR", filepath.Join(".pi", "agent")),
		State: []string{"sessions", "auth.json"},
		Loaded: map[string]string{
			"bin/": "", "extensions/": "", "prompts/": "", "sessions/": "", "skills/": "",
			"settings.json": "{}\n", "models.json": `{"providers":{}}` + "\n",
		},
	}
}
