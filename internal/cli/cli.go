// Package cli is the command line: flags in, text or JSON out. It holds no rules.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"yomp/internal/app"
	"yomp/internal/chat"
	"yomp/internal/model"
	"yomp/internal/op"
)

// The exit statuses.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
)

// session is one command line.
type session struct {
	stdout, stderr io.Writer
	format         string
	caller         op.Caller
	status         int // for a command that succeeds short of its aim
}

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	s := &session{stdout: os.Stdout, stderr: os.Stderr}
	root := s.commands(args)
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return s.status
	}
	if cmd.Name() == "hook" {
		// A host would take status 2 as an order to drop the prompt, or to keep going.
		fmt.Fprintln(s.stderr, op.Escape("yomp: "+err.Error()))
		return 0
	}
	if _, ours := errors.AsType[*model.Error](err); !ours {
		// cobra gave up before it had read --format.
		s.format = formatIn(args)
		err = model.Errorf(model.Invalid, "%s.", capital(err.Error())).Then("See `%s --help`.", cmd.CommandPath())
	}
	return s.fail(model.AsError(err))
}

func formatIn(args []string) string {
	for i, arg := range args {
		if arg == "--format=json" || arg == "json" && i > 0 && args[i-1] == "--format" {
			return "json"
		}
	}
	return "text"
}

func (s *session) fail(err *model.Error) int {
	if s.format == "json" {
		fmt.Fprintf(s.stdout, "%s\n", op.JSON(op.Result{}, err))
	} else {
		fmt.Fprintln(s.stderr, op.Escape(strings.TrimSpace("yomp: "+err.Message+"\n"+err.Next)))
	}
	switch {
	case err.Code == model.Invalid:
		return exitUsage
	case err.Code.Refusal():
		return exitRefused
	}
	return exitFailed
}

func (s *session) print(result op.Result) error {
	var err error
	if s.format == "json" {
		_, err = fmt.Fprintf(s.stdout, "%s\n", op.JSON(result, nil))
	} else if file, ok := result.Value.(*chat.File); ok && !isTerminal(s.stdout) {
		_, err = s.stdout.Write(file.Content)
	} else {
		_, err = io.WriteString(s.stdout, op.Escape(render(result)))
	}
	return err
}

// groups order the help. Each lists its top-level commands.
var groups = []struct {
	title    string
	commands []string
}{
	{"Run an agent:", []string{"run", "dashboard", "demo"}},
	{"See what happened:", []string{"status", "overview", "history", "turn", "results", "report", "diagnose"}},
	{"Research:", []string{"usage", "explore", "measure", "research", "checkpoint"}},
	{"Talk and delegate:", []string{"chat", "inbox", "delegation"}},
	{"Plan and decide:", []string{"goal", "todo", "gate", "monitor", "schedule"}},
	{"Work as an agent:", []string{"next", "done", "context", "quota", "poll"}},
	{"Set up and repair:", []string{"setup", "service", "config", "host", "effect"}},
	{"Connect:", []string{"mcp", "serve", "hook", "lark"}},
}

var nouns = map[string]string{
	"goal":       "Create, configure, stop and resume Goals",
	"todo":       "Add, read and change a Goal's Todos",
	"gate":       "Ask the owner a question, or answer one",
	"context":    "Read the whole of a brief, and see how briefs are delivered",
	"quota":      "Ask whether work may start, and what is left of the limits",
	"monitor":    "Watch a command's output for changes, at no cost",
	"schedule":   "Make reports and add Todos at set times",
	"lark":       "Get reports and answer Gates in Lark or Feishu",
	"measure":    "Read what a measured Goal has tried",
	"explore":    "Record and read a Goal's questions, experiments and findings",
	"research":   "Freeze a run, have a model analyse it, and follow its citations",
	"checkpoint": "Freeze a settled Goal, and start new ones from it",
	"inbox":      "Send requests to Agents, and answer those to you",
	"delegation": "Grant bindings, and start workers on them",
	"turn":       "Read, steer or interrupt one Turn",
	"host":       "See which agent programs are ready",
	"config":     "Show and change how work is run",
	"service":    "Keep yomp serve running in the background",
	"effect":     "Settle outside actions whose outcome is unknown",
}

// commands builds the command tree. Only the commands that args could reach get their flags.
func (s *session) commands(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "yomp", Short: "yomp keeps coding agents working on a goal, and proves what they did.", Version: version(),
		Example:       indent("yomp demo\nyomp run \"make the importer tests pass\" --check \"go test ./...\"\nyomp status"),
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2, Args: cobra.ArbitraryArgs, RunE: chooseCommand,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&s.format, "format", "text", "text or json")
	flags.StringVar(&s.caller.GoalID, "goal-id", "", "the Goal, if there are several (or YOMP_GOAL_ID)")
	flags.StringVar(&s.caller.AgentID, "agent-id", "", "act as this Agent, not as the owner (or YOMP_AGENT_ID)")
	flags.StringVar(&s.caller.TurnID, "turn-id", "", "act inside this Turn (or YOMP_TURN_ID)")
	_ = root.RegisterFlagCompletionFunc("goal-id", completeField(op.Field{Name: "goal_id"})) // fails only for an unknown flag

	all := s.ownCommands()
	line := strings.Join(args, " ") + " "
	for ops := range app.Capabilities {
		for _, o := range ops {
			all = append(all, s.operation(o))
		}
		if strings.HasPrefix(line, "hook ") || slices.ContainsFunc(ops, func(o op.Op) bool { return strings.HasPrefix(line, o.Name+" ") }) {
			break
		}
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, name := range group.commands {
			top := &cobra.Command{Use: name, Short: nouns[name], SuggestionsMinimumDistance: 2, Args: cobra.ArbitraryArgs, RunE: chooseCommand}
			for _, c := range all {
				if first, rest, _ := strings.Cut(c.Name, " "); first == name && rest == "" {
					top = s.build(c, args == nil || slices.Contains(args, name))
				} else if first == name {
					top.AddCommand(s.build(c, args == nil || slices.Contains(args, rest)))
				}
			}
			top.GroupID = group.title
			root.AddCommand(top)
		}
	}
	return root
}

func chooseCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	unknown := model.Errorf(model.Invalid, "%s has no command %q.", cmd.CommandPath(), args[0])
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return unknown.Then("Did you mean %s? See `%s --help`.", strings.Join(near, " or "), cmd.CommandPath())
	}
	return unknown.Then("See `%s --help`.", cmd.CommandPath())
}

// interruptible ends at the first Ctrl-C, so that a command can tidy up. A second one kills.
// It outlives a hang-up under nohup, and whatever was reading its output.
func interruptible() context.Context {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	context.AfterFunc(ctx, stop)
	return ctx
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
