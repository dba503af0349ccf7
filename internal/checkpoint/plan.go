package checkpoint

import (
	"encoding/json"
	"fmt"
	"reflect"

	"yomp/internal/kernel"
	"yomp/internal/model"
)

// savedPlan is a kernel.Plan on disk.
type savedPlan struct {
	Goal   rows[model.Goal]  `json:"goal"`
	Todos  rows[model.Todo]  `json:"todos"`
	Links  []kernel.Link     `json:"waits"`
	Gates  rows[model.Gate]  `json:"gates"`
	Probes rows[model.Probe] `json:"probes"`
}

func encodePlan(p *kernel.Plan) []byte {
	return encode(savedPlan{rows[model.Goal]{&p.Goal}, p.Todos, p.Links, p.Gates, p.Probes})
}

func decodePlan(text []byte) (*kernel.Plan, error) {
	var s savedPlan
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	if len(s.Goal) != 1 {
		return nil, fmt.Errorf("it holds %d Goals", len(s.Goal))
	}
	return &kernel.Plan{Goal: *s.Goal[0], Todos: s.Todos, Links: s.Links, Gates: s.Gates, Probes: s.Probes}, nil
}

// rows are saved by the store's columns, since the JSON that users see leaves fields out.
type rows[T any] []*T

func columns[T any](row *T) map[string]reflect.Value {
	all := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(row).Elem().Fields() {
		if column := field.Tag.Get("db"); column != "" {
			all[column] = value
		}
	}
	return all
}

func (r rows[T]) MarshalJSON() ([]byte, error) {
	saved := make([]map[string]json.RawMessage, len(r))
	for i, row := range r {
		saved[i] = map[string]json.RawMessage{}
		for column, value := range columns(row) {
			if !value.IsZero() {
				saved[i][column] = encode(value.Interface())
			}
		}
	}
	return encode(saved), nil
}

func (r *rows[T]) UnmarshalJSON(text []byte) error {
	var saved []map[string]json.RawMessage
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	for _, values := range saved {
		row := new(T)
		fields := columns(row)
		for column, value := range values {
			if !fields[column].IsValid() {
				return fmt.Errorf("this version does not know the field %q", column)
			}
			if err := json.Unmarshal(value, fields[column].Addr().Interface()); err != nil {
				return err
			}
		}
		*r = append(*r, row)
	}
	return nil
}
