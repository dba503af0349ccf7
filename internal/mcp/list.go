package mcp

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yomp/internal/op"
)

// listing writes the list of tools, which an agent pays for in every request. It must stay under 6 KB.
type listing struct {
	managed   bool
	explained []string // the help that an earlier tool has given
}

// unlisted are the tools that an attached agent and a managed Turn do without.
var unlisted = map[bool][]string{false: {"monitor add", "gate list"}, true: {"goal create", "quota should-run", "gate list", "status"}}

func (l *listing) offers(o op.Op) bool {
	return o.Tool && !slices.Contains(unlisted[l.managed], o.Name)
}

// describe lists the fields that agents need. The others are accepted all the same.
func (l *listing) describe(o op.Op) *sdk.Tool {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	fields := o.Fields()
	if !l.managed && o.Name == "next" {
		fields = append(slices.Clip(fields), op.Field{Name: "goal_id", Type: op.Text, Help: "if there are several Goals; every tool takes it"})
	}
	if !l.managed && o.Name == "done" {
		fields = append(slices.Clip(fields), op.Field{Name: "turn_id", Type: op.Text})
	}
	for _, field := range fields {
		if field.Tool == "-" || field.Tool == "managed" && !l.managed {
			continue
		}
		if schema.Properties[field.Name] = l.property(field); field.Required {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	// Codex runs a tool unattended only if these hints say that it is harmless.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: true}
	if o.Writes {
		hints = &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	}
	return &sdk.Tool{Name: o.Identifier(), Description: o.Summary, InputSchema: schema, Annotations: hints}
}

// property says nothing twice, and lets a list of choices speak for itself.
func (l *listing) property(field op.Field) *jsonschema.Schema {
	if field.Enum != nil || slices.Contains(l.explained, field.Help) {
		field.Help = ""
	}
	l.explained = append(l.explained, field.Help)
	return field.Schema()
}
