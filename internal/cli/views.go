package cli

import (
	"cmp"
	"fmt"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/runner"
	"yomp/internal/view"
)

func (p *page) overview(o *view.Overview) {
	for _, s := range o.Goals {
		p.line("%-9s  %s  %s", s.State, s.Goal.ID, model.Clip(s.Goal.Objective, 80))
		if s.Lately.Done > 0 || s.Lately.Spent.Turns > 0 {
			p.line("%11sSince %s: %d done; spent %s", "", o.Since, s.Lately.Done, s.Lately.Spent)
		}
		if s.State != view.Done && s.State != view.Running {
			p.line("%11s%s", "", model.Clip(cmp.Or(s.Goal.Trouble, s.Reason), 200))
		}
	}
	if len(o.Goals) == 0 {
		p.line("There are no Goals.")
	}
}

func (p *page) results(r *view.Results) {
	if p.WriteString(r.Markdown); r.Markdown == "" {
		for _, result := range r.Results {
			p.result(result)
		}
		if len(r.Results) == 0 {
			p.line("Nothing is done yet.")
		}
	}
	if r.NextOffset > 0 {
		p.line("\nThere is more: add --offset %d.", r.NextOffset)
	}
}

func (p *page) result(result view.Result) {
	todo := result.Todo
	p.line("%s  %s  %s  (%s)", todo.FinishedAt, todo.ID, model.Clip(todo.Title, 80), joined(string(todo.Proof), fmt.Sprintf("%.8s", todo.Commit)))
	for _, file := range result.Files {
		p.line("    %s", model.Clip(file.Path, 200))
	}
	if result.FilesOmitted > 0 {
		p.line("    and %d more", result.FilesOmitted)
	}
	p.diff(result.Diff)
}

func (p *page) diff(d *view.Diff) {
	if d != nil && d.Patch != "" {
		if p.WriteString("\n" + d.Patch); d.Cut {
			p.line("\nThe diff is cut here. For all of it: git diff %s %s", d.From, d.To)
		}
	}
}

func (p *page) turn(one *view.OneTurn) {
	turn := one.Turn
	p.row("Turn", turn.ID+" ("+joined(cmp.Or(string(turn.Outcome), "running"), string(turn.Proof), turn.AgentID, turn.Host)+")")
	p.row("Todo", one.Todo.ID+" "+turn.Title)
	p.row("Started", turn.StartedAt.String())
	p.row("Reason", turn.Reason)
	p.row("Note", turn.Report.Note)
	p.row("Spent", cmp.Or(joined(turn.Usage.Amounts()...), "unknown"))
	if check := turn.Check; check != nil {
		p.row("Check", "$ "+check.Command+"\n"+cmp.Or(check.Output, "It "+check.Ending()+"."))
	}
	for _, steer := range one.Steers {
		p.row("Steer", steer.Text+" ("+string(steer.Delivery)+")")
	}
	if turn.Context != "" {
		p.row("Brief", "yomp context read "+turn.ID)
	}
	p.diff(one.Diff)
}

func (p *page) log(log *view.Log) {
	switch {
	case !log.Kept:
		p.line("There is no log of that Turn on this machine.")
	case log.Cut:
		p.line("(There is earlier output; raise --bytes to see it.)")
		fallthrough
	default:
		p.line("%s", log.Text)
	}
}

func (p *page) graph(g *kernel.Graph) {
	for _, todo := range g.Todos {
		var earlier []string
		for _, edge := range g.Edges {
			if edge.To == todo.ID {
				earlier = append(earlier, edge.From)
			}
		}
		if p.todoLine(todo); earlier != nil {
			p.line("    after %s", joined(earlier...))
		}
	}
	if len(g.Todos) == 0 {
		p.line("No Todo near the head of the queue depends on another.")
	} else if g.Partial {
		p.line("(It goes on; raise --limit to see more.)")
	}
}

func (p *page) curve(c *kernel.Curve) {
	for _, point := range c.Points {
		p.line("%s  %s", point.At, model.Spend{Turns: point.Turns, Tokens: point.Tokens, USD: point.USD, Time: point.Time})
	}
	if len(c.Points) == 0 {
		p.line("Nothing has been spent.")
	}
}

func (p *page) hosts(list *runner.HostList) {
	for _, h := range list.Hosts {
		if h.Error != nil {
			p.row(h.Host, h.Error.Message+"\n"+h.Error.Next)
		} else {
			p.row(h.Host, h.Program+"\nBilling: "+h.Billing+"\nSandbox: "+h.Sandbox)
		}
	}
}
