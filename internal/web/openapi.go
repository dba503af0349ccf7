package web

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/op"
)

// The parts of OpenAPI 3.1 that yomp needs.
type (
	document struct {
		OpenAPI string `json:"openapi"`
		Info    struct {
			Title   string `json:"title"`
			Version string `json:"version"`
		} `json:"info"`
		Paths      map[string]pathItem `json:"paths"`
		Security   json.RawMessage     `json:"security"`
		Components struct {
			SecuritySchemes json.RawMessage               `json:"securitySchemes"`
			Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		} `json:"components"`
	}
	pathItem struct {
		Post operation `json:"post"`
	}
	operation struct {
		ID          string          `json:"operationId"`
		Summary     string          `json:"summary"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
		Request     body            `json:"requestBody"`
		Responses   map[string]body `json:"responses"`
	}
	body struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

func jsonBody(description string, schema *jsonschema.Schema) body {
	return body{description, map[string]media{"application/json": {schema}}}
}

func (api API) describe(w http.ResponseWriter, _ *http.Request) {
	doc := document{OpenAPI: "3.1.0", Paths: map[string]pathItem{}, Security: json.RawMessage(`[{"token":[]}]`)}
	doc.Info.Title, doc.Info.Version = "yomp", api.Version
	doc.Components.SecuritySchemes = json.RawMessage(`{"token":{"type":"http","scheme":"bearer"}}`)
	named := components{}
	failure := named.result(reflect.TypeFor[struct {
		Error model.Error `json:"error"`
	}]())
	for _, o := range app.Ops() {
		result := named.result(o.Output())
		if o.Writes {
			maps.Copy(result.Properties, named.object(reflect.TypeFor[op.Preview]()).Properties)
			result.Properties["replayed"] = &jsonschema.Schema{Type: "boolean"}
		}
		doc.Paths[pathOf(o)] = pathItem{operation{
			ID: o.Identifier(), Summary: o.Summary, Description: o.Help,
			Parameters: json.RawMessage(`[{"name":"project","in":"query","description":"a project's id (default: where serve was started)","schema":{"type":"string"}}]`),
			Request:    jsonBody("The command's flags.", inputSchema(o)),
			Responses:  map[string]body{"200": jsonBody("The result.", result), "default": jsonBody("A refusal or a failure.", failure)},
		}}
	}
	doc.Components.Schemas = named
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(doc)
}

func inputSchema(o op.Op) *jsonschema.Schema {
	schema := op.Object(o.AllFields())
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	return schema
}

// components are the schemas of named structs. A schema promises no field, since later versions add some and previews leave some out.
type components map[string]*jsonschema.Schema

func (c components) result(t reflect.Type) *jsonschema.Schema {
	schema := c.object(t)
	schema.Properties["ok"], schema.Required = &jsonschema.Schema{Type: "boolean"}, []string{"ok"}
	return schema
}

func (c components) object(t reflect.Type) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			schema.Properties[name] = c.of(field.Type)
		}
	}
	return schema
}

var scalars = map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number"}

func (c components) of(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{}
	case t == reflect.TypeFor[[]byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case t == reflect.TypeFor[model.Time]():
		return &jsonschema.Schema{Types: []string{"string", "null"}, Format: "date-time"}
	case slices.Contains([]reflect.Type{reflect.TypeFor[model.Duration](), reflect.TypeFor[model.Proof](), reflect.TypeFor[model.Outcome]()}, t):
		return &jsonschema.Schema{Types: []string{"string", "null"}}
	case t.Kind() == reflect.Pointer:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{c.of(t.Elem()), {Type: "null"}}}
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Types: []string{"array", "null"}, Items: c.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: c.of(t.Elem())}
	case t.Kind() == reflect.Struct:
		c[t.String()] = c.object(t)
		return &jsonschema.Schema{Ref: "#/components/schemas/" + t.String()}
	}
	return &jsonschema.Schema{Type: scalars[t.Kind()]}
}
