package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"yomp/internal/chat"
	"yomp/internal/delegation"
	"yomp/internal/kernel"
	"yomp/internal/model"
)

// afterword is what follows a reply on the terminal.
type afterword struct {
	*chat.Transcript
	streamed bool
}

func (p *page) afterword(a *afterword) {
	for _, m := range a.Messages {
		switch {
		case m.Role == chat.Reply && !a.streamed:
			p.line("%s", m.Text)
		case m.Role == chat.Reply:
			p.line("")
		}
		if m.Role != chat.Person {
			p.extras(m)
		}
	}
	p.line("(Conversation %s, on %s)", a.Conversation.ID, cmp.Or(a.Conversation.Billing, "no host yet"))
}

func (p *page) transcript(t *chat.Transcript) {
	if t.Earlier != 0 {
		p.line("(There is more: add --before %d.)", t.Earlier)
	}
	for _, m := range slices.Concat(t.Messages, t.Queue) {
		p.message(m, t.Conversation.AgentID)
		p.line("")
	}
}

func (p *page) message(m *chat.Message, agentID string) {
	switch m.Role {
	case chat.Answer:
		p.row("Answer", m.Requests[0].Standing(1<<30))
		return
	case chat.Report:
		p.line("yomp %s (report)", m.ID)
		p.row("", m.Text)
	case chat.Reply:
		p.line("%s %s (%s)", agentID, m.ID, joined(append([]string{string(m.Status)}, m.Usage.Amounts()...)...))
		p.row("", m.Text)
		p.row("Partial", m.Partial)
	case chat.Person, chat.Steering:
		p.line("you %s (%s)", m.ID, strings.TrimPrefix(joined(string(m.Role), string(m.Status)), "person, "))
		p.row("", m.Text)
	}
	p.extras(m)
}

func (p *page) extras(m *chat.Message) {
	for _, a := range m.Attachments {
		p.row("Attached", a.Name+", "+model.Plural(a.Bytes, "byte"))
	}
	if m.Failure != nil {
		p.row("No answer", string(m.Failure.Class)+": "+m.Failure.Message)
	}
	for _, r := range m.Requests {
		p.row("Request", r.ID+" to "+r.AgentID+" ("+facts(r)+")")
		p.row("Why", r.Work.Reason)
	}
	if card := m.Card; card != nil {
		p.row("Card", m.ID+": "+joined(card.Operation, card.GoalID)+" ("+string(m.Status)+")")
		for _, name := range slices.Sorted(maps.Keys(card.Input)) {
			p.row("", name+": "+string(card.Input[name]))
		}
		if m.Status == chat.Proposed {
			p.row("Answer", "`yomp chat confirm "+m.ID+"` or `yomp chat dismiss "+m.ID+"`")
		}
	}
}

// facts are those that hold of a Request.
func facts(r *model.Request) string {
	when := func(at model.Time, fact string) string { return map[bool]string{true: fact}[at != 0] }
	if r.Refusal != "" {
		return "not delivered: " + r.Refusal
	}
	state := r.State
	if r.ClosedAt != 0 && r.AnsweredAt == 0 && r.Stance != model.Declined {
		state = model.WorkDropped
	}
	return joined(when(r.DeliveredAt, "delivered"), when(r.ReadAt, "read"), string(r.Stance), string(state), when(r.AnsweredAt, "answered"), string(r.Proof))
}

func (p *page) requests(requests []*model.Request) {
	for _, r := range requests {
		p.line("%s  %s → %s/%s  %s  (%s)", r.ID, r.Sender, r.GoalID, r.AgentID, model.Clip(r.Brief.Purpose, 60), facts(r))
	}
}

func (p *page) request(one *delegation.One) {
	if one.Output != nil {
		p.WriteString(*one.Output)
		return
	}
	r := one.Request
	p.row("Request", r.ID+" from "+r.Sender+" to "+r.AgentID+" ("+facts(r)+")")
	p.row("Purpose", r.Brief.Purpose)
	p.row("Context", r.Brief.Context)
	p.row("Keep to", r.Brief.Constraints)
	p.row("Inputs", strings.Join(r.Brief.Inputs, "\n"))
	p.row("Accept", r.Brief.Acceptance)
	p.row("Return", r.Brief.Return)
	p.row("Note", r.StanceNote)
	p.row("Why", r.Work.Reason)
	if check := r.Work.Check; r.State == model.WorkFailed && check.Failed() {
		p.row("Check", "$ "+check.Command+"\n"+check.Output)
	}
	p.row("Answer", r.Answer)
	for _, output := range r.Work.Outputs {
		p.row("Output", output.SHA256+"  "+output.Path)
	}
}

func (p *page) bindings(bindings []*delegation.Binding) {
	for _, g := range bindings {
		revoked := map[bool]string{true: "revoked"}[g.Revoked]
		p.row("Binding", g.ID+" ("+joined("Goal "+g.GoalID, "Agent "+g.AgentID, revoked)+")")
		p.row("Who asks", joined(append([]string{"the owner"}, g.Requesters...)...))
		p.row("Host", joined(g.Worker.Host, g.Worker.Model, g.Worker.AgentCommand))
		p.row("Works in", g.Worker.Workspace)
		p.row("Check", cmp.Or(g.Worker.Check, g.Worker.TodoID))
		p.row("Outputs", joined(g.Worker.Outputs...))
	}
	if len(bindings) == 0 {
		p.line("There are no bindings.")
	}
}

// conversational draws the results of conversations, requests and steering. It reports false for any other.
func (p *page) conversational(result any) bool {
	switch value := result.(type) {
	case *afterword:
		p.afterword(value)
	case *chat.Transcript:
		p.transcript(value)
	case *chat.One:
		if value.Message == nil {
			p.line("No reply is under way.")
		} else {
			p.message(value.Message, "reply")
			p.line("(Conversation %s)", value.Message.ConversationID)
		}
	case *chat.List:
		for _, c := range value.Conversations {
			p.line("%s  %s  %s  %s", c.ID, c.UpdatedAt, strings.TrimPrefix(c.GoalID+"/"+c.AgentID, "/"), c.Title)
		}
		p.line("%s.", model.Plural(len(value.Conversations), "conversation"))
	case *chat.Found:
		for _, m := range value.Messages {
			p.line("%s  %s  %-6s  %s", m.ConversationID, m.At, m.Role, model.Clip(m.Text, 100))
		}
		p.requests(value.Requests)
		p.line("%s and %s.", model.Plural(len(value.Messages), "message"), model.Plural(len(value.Requests), "request"))
	case *delegation.Listing:
		p.requests(value.Requests)
		p.line("%s%s.", model.Plural(len(value.Requests), "request"), map[bool]string{true: ", and there are more"}[value.More])
	case *delegation.One:
		p.request(value)
	case *delegation.Bindings:
		p.bindings(value.Bindings)
		p.row("Note", strings.Join(value.Notes, "\n"))
	case *delegation.Inspection:
		p.bindings([]*delegation.Binding{value.Binding})
		p.row("Billing", value.Billing)
		for _, obstacle := range value.Obstacles {
			p.row("Cannot", obstacle.Message+"\n"+obstacle.Next)
		}
		if value.Launchable {
			p.line("It could launch now.")
		}
	case *kernel.Steered:
		if value.Steer != nil {
			p.line("The correction is %s. `yomp turn show %s` says what becomes of it.", strings.ReplaceAll(string(value.Steer.Delivery), "_", " "), value.Turn.ID)
		} else {
			p.line("Turn %s: %s.", value.Turn.ID, cmp.Or(string(value.Turn.Outcome), "its host is being stopped"))
		}
	default:
		return false
	}
	return true
}
