// Package pi runs agents with the Pi coding agent.
package pi

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/plugin"
)

var program = host.Program{Name: "Pi", Command: "pi", Package: "@earendil-works/pi-coding-agent"}

// Host runs `pi --mode json`.
type Host struct{}

// Run implements host.Host.
func (Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	return boxed(ctx, launch, func(launch host.Launch, open opener) host.Result {
		return host.Drive(ctx, program.Name, launch, observe, func(launch host.Launch) host.Dialect { return open(launch, "--mode", "json", "--print") })
	})
}

// opener makes a run in the mode that the arguments choose.
type opener func(launch host.Launch, mode ...string) *run

// boxed sets up the box and the extension, has drive open runs with them, and clears up.
func boxed(ctx context.Context, launch host.Launch, drive func(host.Launch, opener) host.Result) host.Result {
	folder, err := os.MkdirTemp("", "yomp-pi")
	if err == nil {
		defer os.RemoveAll(folder)
		err = writeExtension(folder)
	}
	if err != nil {
		return host.Result{Thread: launch.Thread, Failure: &host.Failure{Class: host.NotStarted, Message: fmt.Sprintf("yomp's extension for Pi could not be written: %v.", err)}}
	}
	own := home(launch.Env)
	return host.Boxed(ctx, launch, []host.Home{own}, func(launch host.Launch, box confine.Box) host.Result {
		tools, _ := json.Marshal(append([]string{launch.Tools.Command}, launch.Tools.Args...))
		launch.Env = append(slices.Clip(launch.Env), "YOMP_PI_TOOLS="+string(tools))
		return drive(launch, func(launch host.Launch, mode ...string) *run {
			return &run{args: box.Wrap(append(arguments(launch, filepath.Join(folder, plugin.PiManaged), own.Path), mode...))}
		})
	})
}

// writeExtension writes what gives Pi yomp's tools, and yomp the cause of a failed request.
func writeExtension(folder string) error {
	for _, file := range plugin.Files(plugin.PiManaged, "", "") {
		if err := os.WriteFile(filepath.Join(folder, file.Name), []byte(file.Text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func arguments(launch host.Launch, script, home string) []string {
	args := []string{program.Command, "--extension", script, "--session-dir", filepath.Join(home, "sessions", "yomp")}
	if launch.Model != "" {
		args = append(args, "--model", launch.Model)
	}
	if launch.Thread != "" {
		// With --session, Pi would go back to the worktree in which the thread began.
		args = append(args, "--fork", launch.Thread)
	}
	return args
}

func home(env []string) host.Home {
	return host.Home{
		Path:  host.ConfigFolder(env, "PI_CODING_AGENT_DIR", filepath.Join(".pi", "agent")),
		State: []string{"sessions", "auth.json"},
		Loaded: map[string]string{
			"bin/": "", "extensions/": "", "prompts/": "", "sessions/": "", "skills/": "",
			"settings.json": "{}\n", "models.json": `{"providers":{}}` + "\n",
			"mcp.json": `{"mcpServers":{}}` + "\n", "trust.json": "{}\n",
		},
	}
}
