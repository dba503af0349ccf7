package op

import (
	"cmp"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// File is the text of a file. On the command line its flag takes the path.
type File string

// Upload is a file with its name. On the command line its flag takes the path.
type Upload struct {
	Name      string `json:"name" required:"true" help:"the file's name"`
	MediaType string `json:"media_type" help:"its type, if known"`
	Base64    string `json:"base64" help:"its bytes"`
}

// Type is the form of a Field's value.
type Type string

// The types.
const (
	Text    Type = "string"
	Texts   Type = "array"
	Objects Type = "objects"
	Integer Type = "integer"
	Number  Type = "number"
	Switch  Type = "boolean"
)

// Field is one input of an operation: a JSON key, a flag and a tool's argument.
// It comes from a struct field and its tags.
type Field struct {
	Name     string   // json
	Help     string   // help
	Arg      string   // arg: its name as a positional argument
	Required bool     // required
	Enum     []string // enum
	Words    bool     // ids, or enum: on the command line, commas separate its items
	Rest     bool     // rest: on the command line, the arguments after it are its too
	Tool     string   // tool: the MCP listing, which agents pay for in tokens, has it always, never ("-") or only in a "managed" Turn
	Type     Type
	Go       reflect.Type

	index []int
}

// Flag is the field's name on the command line.
func (f Field) Flag() string { return strings.ReplaceAll(f.Name, "_", "-") }

// Schema describes the field's value.
func (f Field) Schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: string(f.Type), Description: f.Help}
	value := schema
	if f.Type == Texts {
		value = &jsonschema.Schema{Type: string(Text)}
		schema.Items = value
	}
	if f.Type == Objects {
		schema.Type, schema.Items = string(Texts), Object(FieldsOf(f.Go.Elem()))
	}
	for _, choice := range f.Enum {
		value.Enum = append(value.Enum, choice)
	}
	return schema
}

// Object describes a value with these fields.
func Object(fields []Field) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range fields {
		if schema.Properties[field.Name] = field.Schema(); field.Required {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	return schema
}

// Identifier is the operation's name as a tool or a function.
func (o Op) Identifier() string { return strings.NewReplacer(" ", "_", "-", "_").Replace(o.Name) }

// Fields lists the operation's own inputs.
func (o Op) Fields() []Field { return FieldsOf(o.input) }

// Output is the type of the operation's result.
func (o Op) Output() reflect.Type { return reflect.TypeOf(o.empty()).Elem() }

// AllFields adds the fields that name the caller and, for a write, those that control it.
func (o Op) AllFields() []Field {
	all := slices.Concat(o.Fields(), FieldsOf(reflect.TypeFor[Caller]()))
	if o.Writes {
		all = append(all, FieldsOf(reflect.TypeFor[Controls]())...)
	}
	return all
}

func (o Op) newInput() any { return reflect.New(o.input).Interface() }

var described sync.Map // reflect.Type to []Field

// FieldsOf describes a struct, embedded ones included.
func FieldsOf(input reflect.Type) []Field {
	if known, ok := described.Load(input); ok {
		return known.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(input) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "" {
			continue
		}
		f := Field{
			Name: name, Help: field.Tag.Get("help"), Arg: field.Tag.Get("arg"),
			Required: field.Tag.Get("required") != "", Rest: field.Tag.Get("rest") != "", Tool: toolTag(input, field.Index),
			Go: field.Type, index: field.Index,
		}
		if f.Go.Kind() == reflect.Pointer {
			f.Go = f.Go.Elem()
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			f.Enum = strings.Split(enum, ",")
		}
		f.Type, f.Words = typeOf(f.Go), f.Enum != nil || field.Tag.Get("ids") != ""
		fields = append(fields, f)
	}
	described.Store(input, fields)
	return fields
}

// toolTag is a field's own tag, or else that of a struct that embeds it.
func toolTag(input reflect.Type, index []int) string {
	if len(index) == 0 {
		return ""
	}
	return cmp.Or(input.FieldByIndex(index).Tag.Get("tool"), toolTag(input, index[:len(index)-1]))
}

// In is the field in the struct that holder points to.
func (f Field) In(holder any) reflect.Value {
	return reflect.ValueOf(holder).Elem().FieldByIndex(f.index)
}

// JSON gives words from a command line the field's type. What does not fit stays
// text, for Decode to refuse. Of several values for one that is no list, the last wins.
func (f Field) JSON(words []string) json.RawMessage {
	last := words[len(words)-1]
	if list := "[" + strings.Join(words, ",") + "]"; f.Type == Objects && json.Valid([]byte(list)) {
		if len(words) == 1 && strings.HasPrefix(strings.TrimSpace(last), "[") {
			list = last
		}
		return json.RawMessage(list)
	}
	var value any = last
	if f.Type == Texts && f.Words {
		value = strings.Split(strings.ReplaceAll(strings.Join(words, ","), " ", ""), ",")
	} else if f.Type == Texts {
		value = words
	} else if n, err := strconv.ParseInt(last, 10, 64); err == nil && f.Type == Integer {
		value = n
	} else if x, err := strconv.ParseFloat(last, 64); err == nil && f.Type == Number && !math.IsInf(x, 0) && !math.IsNaN(x) {
		value = x
	} else if on, err := strconv.ParseBool(last); err == nil && f.Type == Switch {
		value = on
	}
	text, _ := json.Marshal(value) // each of these has a JSON form
	return text
}

var typesByKind = map[reflect.Kind]Type{reflect.Slice: Texts, reflect.Int64: Integer, reflect.Float64: Number, reflect.Bool: Switch}

func typeOf(t reflect.Type) Type {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return Text
	}
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		return Objects
	}
	return cmp.Or(typesByKind[t.Kind()], Text)
}

// Size is a number that the caller may have left out, bounded so that sums of it cannot overflow.
func Size(given *int64, otherwise int64) int { return int(min(*cmp.Or(given, &otherwise), 1<<30)) }
