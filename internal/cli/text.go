package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"yomp/internal/attached"
	"yomp/internal/capture"
	"yomp/internal/chat"
	"yomp/internal/config"
	"yomp/internal/install"
	"yomp/internal/kernel"
	"yomp/internal/ledger"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/poll"
	"yomp/internal/runner"
	"yomp/internal/service"
	"yomp/internal/view"
)

// page is a result as people read it.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// row is a labelled value, if there is one. Further lines are indented, so that
// no text can pass for another row.
func (p *page) row(label, value string) {
	if value != "" {
		value = strings.ReplaceAll(strings.TrimRight(value, "\r\n"), "\r\n", "\n")
		p.line("%-8s %s", label, strings.ReplaceAll(value, "\n", "\n         "))
	}
}

func render(result op.Result) string {
	var p page
	if preview := result.Preview; preview != nil {
		p.line("Dry run: nothing was changed. It would do this:")
		for _, change := range preview.Changes {
			p.line("  %-16s %s  %s", change.Kind, change.Subject, change.Detail)
		}
		p.line("To do exactly that, repeat the command with --expect %s in place of --dry-run.", preview.Token)
		return p.String()
	}
	switch value := result.Value.(type) {
	case *kernel.OneGoal:
		p.goal(value.Goal)
		p.row("Note", value.Notice)
	case *install.Report:
		p.installation(value)
	case *kernel.GoalList:
		p.goals(value.Goals)
	case *kernel.Added:
		p.added(value)
	case *kernel.OneTodo:
		p.todoLine(value.Todo)
	case *kernel.Succession:
		p.line("Todo %s is superseded by:", value.Superseded)
		p.todoLine(value.Todo)
	case *kernel.TodoList:
		p.todos(value)
	case *kernel.OneGate:
		p.gate(value.Gate)
	case *kernel.GateList:
		p.gates(value)
	case *kernel.ShouldRun:
		p.decision(string(value.Action), value.Reason, value.WakeAt)
		if value.Todo != nil {
			p.todoLine(value.Todo)
		}
	case *attached.Assignment:
		if value.TurnID == nil {
			p.decision(string(value.Action), value.Reason, value.WakeAt)
		} else {
			p.line("Turn %s (%s), leased until %s.\n\n%s", *value.TurnID, value.Action, value.ExpiresAt, value.Brief)
		}
	case *capture.Page:
		return value.String()
	case *contextConfig:
		p.contextConfig(value)
	case *attached.Receipt:
		p.line("Turn %s: %s. %s", value.TurnID, joined(string(value.Outcome), string(value.Proof)), value.Reason)
		result.Replayed = result.Replayed || value.Replayed
	case *kernel.Status:
		if p.status(value); value.Goal.Landed != "" {
			p.row("Branch", value.Goal.Branch)
		}
	case *runner.Result:
		p.line("")
		p.status(&value.Status)
		p.row("Merge", value.Merge)
	case *kernel.Quota:
		p.quota(value)
	case *kernel.MonitorList:
		p.monitors(value.Monitors)
	case *poll.Result:
		if p.line("Ran %s.", model.Plural(value.Polled, "probe")); value.WakeAt != 0 {
			p.line("The next is due at %s.", value.WakeAt)
		}
	case *config.Listing:
		for _, setting := range value.Settings {
			p.line("%-16s %-8s %s", setting.Key, setting.Source, strings.TrimSuffix(string(setting.Value), "null"))
		}
	case *runner.Effects:
		for _, e := range value.Effects {
			p.line("%s  %s  %s, attempted at %s", e.Key, e.Outcome, e.Kind, e.AttemptedAt)
		}
		if len(value.Effects) == 0 {
			p.line("No Effect is of unknown outcome.")
		}
	case *service.Report:
		p.service(value)
	case *address:
		p.line("%s", value.URL)
	case *view.Overview:
		p.overview(value)
	case *view.Results:
		p.results(value)
	case *view.OneTurn:
		p.turn(value)
	case *view.Log:
		p.log(value)
	case *kernel.Graph:
		p.graph(value)
	case *kernel.Curve:
		p.curve(value)
	case *runner.HostList:
		p.hosts(value)
	case *kernel.History:
		p.history(value)
	case *ledger.Report:
		p.usage(value)
	case *measure.List:
		p.measurements(value)
	case *chat.File:
		p.Write(value.Content)
	default:
		shows := []func(any) bool{p.conversational, p.scheduled, p.explored, p.researched, p.diagnosed, p.checkpointed}
		if !slices.ContainsFunc(shows, func(show func(any) bool) bool { return show(value) }) {
			p.line("%s", op.JSON(result, nil))
		}
	}
	if result.Replayed {
		p.line("That is the first result again; nothing was changed.")
	}
	return p.String()
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (p *page) decision(action, reason string, wakeAt model.Time) {
	p.line("%s: %s", action, reason)
	if wakeAt != 0 {
		p.line("Ask again by %s.", wakeAt.Add(model.Second-1))
	}
}

func (p *page) goal(g *model.Goal) {
	p.row("Goal", g.ID+" ("+string(g.Status)+")\n"+g.Objective)
	p.row("Stopped", g.Reason)
	p.row("Trouble", g.Trouble)
	if g.Served {
		p.row("Runner", "yomp serve or yomp dashboard, while one is up")
	}
	p.row("Branch", g.Branch)
	p.row("Check", describeCheck(g.Check, g.CheckBy))
	p.metric(g.Metric, g.Reason)
	p.row("Protect", strings.Join(g.Protect, ", "))
	p.row("Unpinned", strings.Join(g.Unpinned, ", "))
	var limits []string
	for _, meter := range g.Limits.Meters(model.Tally{}, model.Tally{}) {
		limits = append(limits, meter.String())
	}
	p.row("Limits", cmp.Or(joined(limits...), "none"))
	if !g.Reviews {
		p.row("Reviews", "off")
	}
	p.row("Host", joined(g.Config.Host...))
	p.row("Approach", g.Direction.Approach)
	p.row("Accept", g.Direction.Acceptance)
}

func describeCheck(check string, by model.Source) string {
	switch {
	case check != "" && by == model.ByAgent:
		return check + "  (an agent's, so no proof)"
	case check != "" && by == model.ByYomp:
		return check + "  (inferred, so no proof)"
	}
	return check
}

func (p *page) goals(goals []*model.Goal) {
	widest := 0
	for _, goal := range goals {
		widest = max(widest, len([]rune(goal.ID)))
	}
	for _, goal := range goals {
		p.line("%-*s  %-7s  %s", widest, goal.ID, goal.Status, model.Clip(goal.Objective, 80))
	}
	if len(goals) == 0 {
		p.line("There are no Goals.")
	}
}

func (p *page) added(added *kernel.Added) {
	if added.Todo != nil {
		p.todoLine(added.Todo)
		return
	}
	p.line("Added %s.", model.Plural(added.Added, "Todo"))
	for _, key := range slices.Sorted(maps.Keys(added.Keys))[:min(len(added.Keys), 20)] {
		p.line("%s  %s", added.Keys[key], model.Clip(key, 80))
	}
}

func (p *page) todoLine(t *model.Todo) {
	notes := joined(string(t.Proof), waitingOn(t))
	if t.Kind != model.Work {
		notes = joined(string(t.Kind), waitingOn(t))
	}
	if notes != "" {
		notes = "  (" + notes + ")"
	}
	p.line("%s  %s  %-7s  %s%s", t.ID, t.Priority, t.Status, model.Clip(t.Title, 100), notes)
}

func waitingOn(t *model.Todo) string {
	var waits []string
	for _, wait := range t.WaitingOn {
		waits = append(waits, wait.String())
	}
	if len(waits) == 0 {
		return ""
	}
	return "waits on " + joined(waits...)
}

func (p *page) todos(list *kernel.TodoList) {
	if t := list.Todo; t != nil {
		p.row("Todo", t.ID+" ("+joined(string(t.Status), string(t.Proof), string(t.Priority), string(t.Kind))+")")
		p.row("Title", t.Title)
		p.row("Body", t.Body)
		p.row("Check", describeCheck(t.Check, t.CheckBy))
		p.row("Scopes", joined(t.WriteScopes...))
		p.row("Assignee", t.Assignee)
		p.row("Parent", t.ParentID)
		p.row("After", joined(t.After...))
		p.row("Waits on", strings.TrimPrefix(waitingOn(t), "waits on "))
		p.row("Now", t.Successor)
		p.row("Commit", t.Commit)
		if failure := list.Failure; failure != nil {
			p.row("Failure", "$ "+failure.Command+"\n"+failure.Output)
		}
		for _, gate := range list.Gates {
			p.gate(gate)
		}
		return
	}
	for _, todo := range list.Todos {
		p.todoLine(todo)
	}
	p.line("%s matched, %d omitted.", model.Plural(list.Matched, "Todo"), list.Omitted)
	for _, gate := range list.Gates {
		p.line("%s  Gate  %s", gate.ID, gate.Question)
	}
	if list.GatesMatched != nil {
		p.line("%s matched, %d omitted.", model.Plural(*list.GatesMatched, "open Gate"), *list.GatesOmitted)
	}
	if list.Next != "" {
		p.line("%s", list.Next)
	}
}

func (p *page) gate(g *model.Gate) {
	scope := map[model.GateScope]string{
		model.ScopeGoal: "blocks the whole Goal", model.ScopeAgent: "blocks Agent " + g.AgentID, model.ScopeNone: "a reminder",
	}[g.Scope]
	if len(g.Blocks) > 0 {
		scope = "blocks " + model.List(g.Blocks, 8)
	}
	p.row("Gate", g.ID+" ("+joined(string(g.Status), scope)+")\n"+g.Question)
	if g.Status == model.GateOpen {
		p.row("", g.Detail)
		p.row("Answer", g.Answers())
	}
	p.row("Note", g.Note)
}

func (p *page) gates(list *kernel.GateList) {
	for _, gate := range list.Gates {
		p.gate(gate)
		p.line("")
	}
	p.line("%s matched, %d omitted.", model.Plural(list.Matched, "Gate"), list.Omitted)
}
