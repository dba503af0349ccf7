package op

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"yomp/internal/model"
)

// Decode fills the structs that targets point to from one JSON object. It reports
// every unknown, missing and malformed field at once. A null is a field left out.
func Decode(input []byte, targets ...any) error {
	if !utf8.Valid(input) {
		return model.Errorf(model.Invalid, "The input is not valid UTF-8.").Then("Convert the text to UTF-8.")
	}
	var given map[string]json.RawMessage
	if len(bytes.TrimSpace(input)) > 0 {
		if err := json.Unmarshal(input, &given); err != nil {
			return notAnObject(err)
		}
	}
	var unmet model.Unmet
	var known []string
	for _, target := range targets {
		for _, field := range FieldsOf(reflect.TypeOf(target).Elem()) {
			known = append(known, field.Name)
			if raw := given[field.Name]; raw != nil && string(raw) != "null" {
				unmet.Add(field.decode(raw, field.In(target)))
			} else if field.Required {
				unmet.Add(model.Errorf(model.Invalid, "The %s is missing.", field.Name))
			}
			delete(given, field.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		unmet.Add(model.Errorf(model.Invalid, "There is no field %q.", name).Then("The fields are %s.", strings.Join(known, ", ")))
	}
	return unmet.Err()
}

func notAnObject(err error) error {
	failure := model.Errorf(model.Invalid, "This is not a JSON object.")
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		failure = model.Errorf(model.Invalid, "This is not valid JSON: %v.", syntax)
	}
	return failure.Then(`Write one object, such as {"title":"Fix the importer"}.`)
}

var expected = map[Type]string{Text: "text", Texts: "a list of texts", Integer: "a whole number", Number: "a number", Switch: "true or false"}

func (f Field) decode(raw json.RawMessage, into reflect.Value) error {
	if f.Type == Objects {
		return f.decodeObjects(raw, into)
	}
	if f.Type == Texts && raw[0] == '"' {
		raw = slices.Concat([]byte("["), raw, []byte("]")) // a flag given once
	}
	if err := json.Unmarshal(raw, into.Addr().Interface()); err != nil {
		if known, ok := errors.AsType[*model.Error](err); ok {
			return model.Errorf(model.Invalid, "%s: %s", f.Name, known.Message).Then("%s", known.Next)
		}
		return model.Errorf(model.Invalid, "%s must be %s, not %s.", f.Name, expected[f.Type], model.Clip(string(raw), 40))
	}
	value := reflect.Indirect(into)
	switch {
	case f.Type == Integer && value.Int() < 0, f.Type == Number && value.Float() < 0:
		return model.Errorf(model.Invalid, "%s cannot be negative.", f.Name)
	case value.Kind() == reflect.String:
		return f.checkText(value.String())
	case f.Type == Texts:
		for _, text := range value.Interface().([]string) {
			if err := f.checkText(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f Field) decodeObjects(raw json.RawMessage, into reflect.Value) error {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return model.Errorf(model.Invalid, "%s must be a list of JSON objects, not %s.", f.Name, model.Clip(string(raw), 40))
	}
	into.Set(reflect.MakeSlice(f.Go, len(items), len(items)))
	var unmet model.Unmet
	for i, item := range items {
		if err := Decode(item, into.Index(i).Addr().Interface()); err != nil {
			unmet.Add(model.Errorf(model.Invalid, "Item %d of %s: %v", i+1, f.Name, err).Then("%s", model.AsError(err).Next))
		}
	}
	return unmet.Err()
}

func (f Field) checkText(text string) error {
	switch {
	case strings.ContainsRune(text, 0):
		return model.Errorf(model.Invalid, "The %s holds a NUL character.", f.Name).Then("Remove it, or save the text as UTF-8.")
	case f.Required && strings.TrimSpace(text) == "":
		return model.Errorf(model.Invalid, "The %s is empty.", f.Name)
	case f.Enum != nil && !slices.Contains(f.Enum, text):
		return model.Errorf(model.Invalid, "%s cannot be %q.", f.Name, text).Then("Use one of %s.", strings.Join(f.Enum, ", "))
	}
	return nil
}
