package delegation

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Binding is the owner's grant: who may ask an Agent for work, and how its worker runs.
type Binding struct {
	Key        string   `json:"-" db:"binding_key"`
	ID         string   `json:"binding_id" db:"binding_id"`
	GoalID     string   `json:"goal_id" db:"goal_id"`
	AgentID    string   `json:"agent_id" db:"agent_id"`
	Requesters []string `json:"requesters" db:"requesters"`
	Revoked    bool     `json:"revoked" db:"revoked"`
	Worker     Worker   `json:"worker,omitzero" db:"worker"`
}

// Worker says how a binding's requests are worked on and judged.
type Worker struct {
	Host         string         `json:"host,omitempty" enum:"codex,claude,pi,acp,command" help:"codex, claude, pi, acp or command"`
	AgentCommand string         `json:"agent_cmd,omitempty" help:"the command, for the command and acp hosts"`
	Model        string         `json:"model,omitempty" help:"model for the host to use"`
	Workspace    string         `json:"workspace,omitempty" help:"the folder that it works in, and may write"`
	Check        string         `json:"check,omitempty" help:"shell command that must pass there"`
	TodoID       string         `json:"todo_id,omitempty" help:"use this Todo's check instead"`
	Timeout      model.Duration `json:"timeout,omitempty" help:"longest Turn (default: the Goal's)"`
	Outputs      []string       `json:"output,omitempty" help:"file that it must leave, from the workspace"`
}

var bindings = store.Table[Binding]{Name: "bindings"}

// Bindings is the result of the operations on them.
type Bindings struct {
	Bindings []*Binding `json:"bindings"`
	Notes    []string   `json:"notes,omitempty"`
}

type bindingRef struct {
	BindingID string `json:"binding_id" arg:"BINDING_ID" required:"true" help:"the binding"`
}

func findBinding(tx *store.Tx, goalID, id string) (*Binding, error) {
	if g := bindings.First(tx, `WHERE binding_key = $1`, goalID+" "+id); g != nil {
		return g, nil
	}
	return nil, model.Errorf(model.NotFound, "Goal %s has no binding %q.", goalID, model.Clip(id, 80)).Then("See `yomp delegation list --goal-id %s`.", goalID)
}

// allows is nil if the binding lets a sender ask.
func (g *Binding) allows(sender string) error {
	switch {
	case g.Revoked:
		return model.Errorf(model.Blocked, "The owner has revoked binding %s.", g.ID).Then("The owner can restore it with `yomp delegation grant %s --goal-id %s`.", g.ID, g.GoalID)
	case sender != model.Owner && !slices.Contains(g.Requesters, sender):
		return model.Errorf(model.OwnerOnly, "Binding %s does not let %s ask.", g.ID, sender).Then("Open a Gate to ask the owner for that.")
	}
	return nil
}

// seenBy keeps the worker's command from agents, since it may hold a secret.
func (g *Binding) seenBy(by model.Actor) *Binding {
	if !by.IsOwner() {
		g.Worker.AgentCommand = ""
	}
	return g
}

type grantInput struct {
	BindingID  string   `json:"binding_id" arg:"BINDING_ID" help:"the binding's name"`
	Agent      string   `json:"agent" help:"the Agent that does the work (default: the binding's name)"`
	Requesters []string `json:"requester" ids:"true" help:"Agent that may ask, beside you (default: steward)"`
	Worker
	File *op.File `json:"file" help:"LoopX's file of bindings; - is standard input"`
}

func grant(tx *store.Tx, by model.Actor, in grantInput) (granted Bindings, err error) {
	b, err := kernel.Open(tx, by)
	wanted := []grantInput{in}
	if err == nil && in.File != nil {
		wanted, granted.Notes, err = parseLoopX(string(*in.File))
	}
	if err != nil {
		return granted, err
	}
	var unmet model.Unmet
	for _, in := range wanted {
		g := in.over(bindings.First(tx, `WHERE binding_key = $1`, b.Goal.ID+" "+in.BindingID), b.Goal.ID)
		unmet = append(unmet, g.validate()...)
		tx.Exec(`DELETE FROM bindings WHERE binding_key = $1`, g.Key)
		bindings.Insert(tx, g)
		b.Note("delegation.granted", g.ID)
		granted.Bindings = append(granted.Bindings, g)
	}
	return granted, unmet.Err()
}

// over lays a grant over the binding that there is. One from a file replaces it.
func (in grantInput) over(old *Binding, goalID string) *Binding {
	g, w := model.Known(old), in.Worker
	revoked := g.Revoked && !reflect.DeepEqual(in, grantInput{BindingID: in.BindingID})
	if in.File != nil {
		g = Binding{}
	}
	if in.Requesters != nil || g.Requesters == nil {
		g.Requesters = in.Requesters
	}
	if g.Requesters == nil {
		g.Requesters = []string{model.Steward}
	}
	if w.Host == "" && w.AgentCommand != "" && g.Worker.Host != "acp" {
		w.Host = "command"
	}
	if w.Outputs == nil {
		w.Outputs = g.Worker.Outputs
	}
	if w.Check == "" && w.TodoID == "" {
		w.Check, w.TodoID = g.Worker.Check, g.Worker.TodoID
	}
	if w.Workspace != "" {
		w.Workspace, _ = filepath.Abs(w.Workspace) // it fails only with no working folder
	}
	w.Host, w.AgentCommand, w.Model = cmp.Or(w.Host, g.Worker.Host), cmp.Or(w.AgentCommand, g.Worker.AgentCommand), cmp.Or(w.Model, g.Worker.Model)
	w.Workspace, w.Timeout = cmp.Or(w.Workspace, g.Worker.Workspace), cmp.Or(w.Timeout, g.Worker.Timeout)
	return &Binding{goalID + " " + in.BindingID, in.BindingID, goalID, cmp.Or(in.Agent, g.AgentID, in.BindingID), g.Requesters, revoked, w}
}

func (g *Binding) validate() (unmet model.Unmet) {
	if g.ID == "" {
		return model.Unmet{model.Errorf(model.Invalid, "The binding has no name.").Then("Give one, such as audit.")}
	}
	for _, name := range slices.Concat([]string{g.ID, g.AgentID}, g.Requesters) {
		unmet.Add(kernel.CheckAgent(name))
	}
	unmet.Add(model.Actor{AgentID: g.AgentID}.Impostor())
	w := g.Worker
	if slices.Contains(g.Requesters, g.AgentID) && w.Host != "" {
		unmet.Add(model.Errorf(model.Invalid, "Binding %s lets %s start itself, and an Agent holds one Turn at a time.", g.ID, g.AgentID).Then("Give the worker a name of its own."))
	}
	if works := w.Host+w.Workspace+w.Check+w.TodoID != ""; works && (w.Host == "" || w.Workspace == "" || w.Check+w.TodoID == "") {
		unmet.Add(model.Errorf(model.Invalid, "The worker of binding %s needs a host, a workspace and a check.", g.ID).Then("Give --host, --workspace and --check."))
	}
	if err := guard.Validate(w.Check); w.Check != "" && err != nil {
		unmet.Add(model.Errorf(model.Invalid, "The check of binding %s cannot start: %v.", g.ID, err).Then("Correct its quoting."))
	}
	for _, output := range w.Outputs {
		if !filepath.IsLocal(output) || strings.TrimSpace(output) == "" {
			unmet.Add(model.Errorf(model.Invalid, "The output %q of binding %s is not inside its workspace.", output, g.ID).Then("Write it like report.md or out/result.json."))
		}
	}
	return unmet
}

func revoke(tx *store.Tx, by model.Actor, in bindingRef) (Bindings, error) {
	b, err := kernel.Open(tx, by)
	if err != nil {
		return Bindings{}, err
	}
	g, err := findBinding(tx, b.Goal.ID, in.BindingID)
	if err == nil && !g.Revoked {
		g.Revoked = true
		bindings.Update(tx, g)
		b.Note("delegation.revoked", g.ID)
	}
	return Bindings{Bindings: []*Binding{g}}, err
}

// list covers every Goal for a caller that names none.
func list(tx *store.Tx, by model.Actor, _ struct{}) (Bindings, error) {
	if by.GoalID != "" || by.TurnID != "" {
		b, err := kernel.Attend(tx, by)
		if err != nil {
			return Bindings{}, err
		}
		if by.GoalID = b.Goal.ID; !by.IsOwner() {
			by.AgentID = b.Caller()
		}
	}
	listed := Bindings{Bindings: []*Binding{}}
	for _, g := range bindings.All(tx, `WHERE goal_id = $1 OR $1 = '' ORDER BY binding_key`, by.GoalID) {
		if by.IsOwner() || slices.Contains(g.Requesters, by.AgentID) {
			listed.Bindings = append(listed.Bindings, g.seenBy(by))
		}
	}
	return listed, nil
}

// InUse reports whether a project has any binding or request, and so whether its agents need these tools.
func InUse(tx *store.Tx) bool {
	return store.Value[int](tx, `SELECT 1 FROM bindings LIMIT 1`)+store.Value[int](tx, `SELECT 1 FROM requests LIMIT 1`) > 0
}
