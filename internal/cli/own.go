package cli

import (
	"cmp"
	"context"
	"os"

	"yomp/internal/app"
	"yomp/internal/delegation"
	"yomp/internal/demo"
	"yomp/internal/mcp"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/runner"
)

// ownCommands are those that last, and so are no operations.
func (s *session) ownCommands() []command {
	return []command{
		own(s, op.Spec{
			Name: "run", Summary: "Drive an agent until the Goal is done and verified",
			Help: "With an objective, it creates a Goal. Alone, or with the same objective, it continues the unfinished Goal as it last ran. " +
				"The agent works outside your checkout, and accepted work lands on the branch yomp/GOAL_ID. " +
				"Ctrl-C stops the agent and keeps its work. A run that ends short of done exits with status 3.",
			Example: "yomp run \"make the importer tests pass\" --check \"go test ./...\"\nyomp run \"add a --json flag\" --host claude --max-usd 5\nyomp run \"speed up the parser\" --check \"go test ./...\" --measure ./bench.sh --lower\nyomp run",
		}, s.run),
		own(s, op.Spec{
			Name: "demo", Summary: "Watch a run on a sample repository, with no model or account",
			Help:    "A scripted agent claims to be done too early. yomp catches that, and lands the real fix once it is verified.",
			Example: "yomp demo\nyomp demo --dashboard",
		}, s.demo),
		own(s, op.Spec{
			Name: "chat", Summary: "Talk with the steward, or with a Goal's Agent",
			Help: "With a message, it prints the reply and ends. With none, it reads lines from a terminal, or one message from a pipe. " +
				"With --goal-id a new conversation is with that Goal's Agent. The model reads the project and proposes changes, and makes none.",
			Example: "yomp chat\nyomp chat \"Why is the importer waiting?\" --goal-id importer\nyomp chat --conversation-id 4fq2",
		}, s.chat),
		own(s, op.Spec{
			Name: "delegation work", Summary: "Be the worker on a delegated request",
			Help: "delegation start runs this by itself. It does nothing if the request has a worker, or cannot go on.", Example: "yomp delegation work k3x9d2nfra",
		}, func(ctx context.Context, project app.Project, _ model.Actor, in workInput) error {
			world, err := project.World(nil)
			if err != nil {
				return err
			}
			return delegation.Work(ctx, world, in.RequestID)
		}),
		own(s, op.Spec{
			Name: "mcp", Summary: "Serve the agents' operations as MCP tools, on standard input and output",
			Help:    "run passes this server to its host by itself. Add it to a host only for an agent that takes its own Turns.",
			Example: "codex mcp add yomp -- yomp mcp\nclaude mcp add yomp -- yomp mcp",
		}, func(ctx context.Context, project app.Project, by model.Actor, _ struct{}) error {
			return mcp.Serve(ctx, project.Env, by, version())
		}),
		own(s, op.Spec{
			Name: "serve", Summary: "Serve the dashboard and the HTTP API, and run the Goals that were started there",
			Help: "It listens on loopback only, and also sends notices. The first line of output is the URL, with its token. " +
				"Each operation is POST /api/COMMAND/PATH, with its flags as JSON and the token as a bearer.",
			Example: "yomp serve\nyomp serve --port 0",
		}, s.serve),
		own(s, op.Spec{
			Name: "dashboard", Summary: "Open the dashboard in the browser",
			Help:    "It uses the serve that is running, or else becomes one and stays until Ctrl-C.",
			Example: "yomp dashboard\nyomp dashboard --app\nyomp dashboard --no-open",
		}, s.dashboard),
		own(s, op.Spec{
			Name: "service install", Summary: "Keep yomp serve running under systemd or launchd",
			Help: "It writes a service of your own, with this shell's PATH and none of its keys, and starts it. " +
				"Repeat it after an upgrade: that restarts serve, which keeps its agents' work.",
			Example: "yomp service install\nyomp service install --port 9000",
		}, s.installService),
		own(s, op.Spec{
			Name: "service uninstall", Summary: "Stop the service and remove it",
			Help:    "Its agents' work is kept, and its Goals go on when serve next starts.",
			Example: "yomp service uninstall",
		}, s.uninstallService),
		own(s, op.Spec{
			Name: "setup", Summary: "Add yomp to Claude Code, Codex, Pi and DeepSeek Harness",
			Help: "Afterwards /yomp OBJECTIVE, or $yomp OBJECTIVE in Codex, keeps that thread working on a Goal. " +
				"Claude Code and Codex get a skill, the MCP server and hooks; Pi and dsh get a plugin. " +
				"It merges into your settings, starts nothing and is safe to repeat.",
			Example: "yomp setup\nyomp setup --host claude --project\nyomp setup --uninstall",
		}, s.setup),
		own(s, op.Spec{
			Name: "context config", Summary: "Show how briefs are delivered, and the settings that a host needs for that",
			Help:    "It writes nothing. setup puts the same settings in place for you.",
			Example: "yomp context config --host codex",
		}, s.contextConfig),
		own(s, op.Spec{
			Name: "hook", Summary: "Answer a host's hook, whose event is on standard input",
			Help:    "The hosts call this once setup has run. It acts only for a thread that was started with /yomp or $yomp, and always exits with status 0.",
			Example: "yomp hook --host claude < event.json",
		}, s.hook),
	}
}

func (s *session) run(ctx context.Context, project app.Project, by model.Actor, in runner.Input) error {
	display := newDisplay(s.stderr)
	world, err := project.World(display)
	if err != nil {
		return err
	}
	result, err := runner.Run(ctx, world, by, in)
	return s.summarise(result, err)
}

func (s *session) summarise(result runner.Result, err error) error {
	if err != nil {
		return err
	}
	if result.Goal.Status != model.GoalDone {
		s.status = exitRefused
	}
	return s.print(op.Result{Value: &result})
}

type workInput struct {
	RequestID string `json:"request_id" arg:"REQUEST_ID" required:"true" help:"the request's id"`
}

type demoInput struct {
	Keep      bool `json:"keep" help:"keep the sample repository, to look around in"`
	Dashboard bool `json:"dashboard" help:"play a longer run in the dashboard: two workers, and a Gate for you to answer"`
	showing
}

func (s *session) demo(ctx context.Context, _ app.Project, _ model.Actor, in demoInput) error {
	dir, err := os.MkdirTemp("", "yomp-demo-")
	if err != nil {
		return err
	}
	// Here the story is the result.
	display := newDisplay(s.stderr)
	if s.format == "text" {
		display = newDisplay(s.stdout)
	}
	if in.Dashboard {
		err = s.demoDashboard(ctx, dir, in.showing)
	} else {
		err = s.summarise(demo.Run(ctx, dir, display))
	}
	if in.Keep {
		display.Line("\nThe sample repository is in " + dir + string(os.PathSeparator) + "shop.")
		return err
	}
	display.Line("\nThe sample repository is deleted; --keep keeps it. Now try yomp run in one of your own.")
	return cmp.Or(err, os.RemoveAll(dir))
}
