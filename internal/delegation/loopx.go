package delegation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
)

const loopXSchema = "loopx_local_delegation_v0"

type loopXBinding struct {
	ID         string          `json:"id"`
	AgentID    string          `json:"agent_id"`
	Requesters []string        `json:"requesters"`
	Workspace  string          `json:"workspace"`
	HostArgs   []string        `json:"host_args"`
	Timeout    float64         `json:"timeout_seconds"`
	Outputs    []string        `json:"output_refs"`
	TodoID     string          `json:"todo_id"`
	Validation json.RawMessage `json:"request_validation"`
}

var loopXHosts = map[string]string{"codex-cli": "codex", "claude-code": "claude", "claude-cli": "claude", "generic-cli": "command"}

// parseLoopX also notes each host argument that has no meaning here.
func parseLoopX(text string) (grants []grantInput, notes []string, err error) {
	var file struct {
		Schema   string         `json:"schema_version"`
		Bindings []loopXBinding `json:"bindings"`
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil || file.Schema != loopXSchema {
		return nil, nil, model.Errorf(model.Invalid, "The file is not LoopX's list of bindings: %v.", cmp.Or(err, fmt.Errorf("its schema_version is %q", file.Schema))).
			Then(`It must be JSON like {"schema_version":"%s","bindings":[…]}.`, loopXSchema)
	}
	var unmet model.Unmet
	for _, b := range file.Bindings {
		g := grantInput{BindingID: b.ID, Agent: b.AgentID, Requesters: append([]string{}, b.Requesters...), File: new(op.File)}
		g.Workspace, g.TodoID, g.Outputs, g.Timeout = b.Workspace, b.TodoID, b.Outputs, model.Duration(max(b.Timeout, 0)*1000)
		unused := g.takeHostArgs(b.HostArgs)
		if len(unused) > 0 {
			notes = append(notes, fmt.Sprintf("Binding %s: these host arguments have no meaning here: %s", b.ID, strings.Join(unused, " ")))
		}
		if len(b.Validation) > 0 && string(b.Validation) != "null" {
			if g.Check, g.TodoID = commandOf(b.Validation), ""; g.Check == "" {
				unmet.Add(model.Errorf(model.Invalid, "The request_validation of binding %s names no command.", b.ID).Then("Give a shell command, or its arguments as a list."))
			}
		}
		switch {
		case slices.ContainsFunc(grants, func(other grantInput) bool { return other.BindingID == b.ID }):
			unmet.Add(model.Errorf(model.Invalid, "There are two bindings named %s.", b.ID).Then("Give each its own id."))
		case !filepath.IsAbs(b.Workspace):
			unmet.Add(model.Errorf(model.Invalid, "The workspace of binding %s is not an absolute path.", b.ID).Then("Write all of it."))
		}
		grants = append(grants, g)
	}
	return grants, notes, unmet.Err()
}

func (w *Worker) takeHostArgs(args []string) (unused []string) {
	for len(args) > 0 {
		flag, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; !joined && len(args) > 0 && !strings.HasPrefix(args[0], "--") {
			value, args = args[0], args[1:]
		}
		switch {
		case flag == "--host":
			w.Host = cmp.Or(loopXHosts[value], value)
		case strings.HasSuffix(flag, "-model"):
			w.Model = value
		case flag == "--host-command-json":
			w.AgentCommand = commandOf([]byte(value))
		case flag == "--agent-cmd":
			w.AgentCommand = value
		default:
			unused = append(unused, strings.TrimSpace(flag+" "+value))
		}
	}
	return unused
}

// commandOf reads a shell command, a list of arguments, or an object that holds either. It is empty for anything else.
func commandOf(raw json.RawMessage) (command string) {
	var args []string
	var holder map[string]json.RawMessage
	if json.Unmarshal(raw, &command) == nil {
		return command
	}
	if json.Unmarshal(raw, &holder) == nil {
		for _, key := range []string{"validation_argv", "argv", "validation_command", "command"} {
			if holder[key] != nil {
				return commandOf(holder[key])
			}
		}
	}
	_ = json.Unmarshal(raw, &args)
	for i, arg := range args {
		args[i] = model.ShellWord(arg)
	}
	return strings.Join(args, " ")
}
