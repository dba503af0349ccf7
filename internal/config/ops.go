package config

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Targets is what config must know of the places that notices go to.
type Targets struct {
	Validate func(string) error
	Redact   func(string) string
}

// Ops are the operations on settings.
func Ops(targets Targets) []op.Op {
	return []op.Op{
		op.Read(op.Spec{
			Name: "config show", Summary: "Show each setting of run, with where its value comes from",
			Help:    "A flag wins over the Goal, the Goal over the machine, and the machine over the default. Give run's flags to see their effect.",
			Example: "yomp config show\nyomp config show --workers 4",
		}, targets.show),
		op.Task(op.Spec{
			Name: "config set", OwnerOnly: true, Summary: "Set one of run's settings, for the Goal or the machine",
			Help:    "The keys are those of config show. With no value, the setting is removed from that layer. A runner reads its settings when it starts, and notify as it goes.",
			Example: "yomp config set workers 4\nyomp config set notify desktop --machine\nyomp config set workers",
		}, targets.set),
	}
}

// Listing is the result of the operations on settings.
type Listing struct {
	Settings []Setting `json:"settings"`
}

// Setting is one value in force.
type Setting struct {
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
	Source Source          `json:"source"`
}

func (t Targets) list(goal, flags model.Config, only string) (Listing, error) {
	r, err := Resolve(goal, flags)
	return t.describe(r, only), err
}

func (t Targets) describe(r Resolved, only string) Listing {
	r.Notify = slices.Clone(r.Notify)
	for i, target := range r.Notify {
		r.Notify[i] = t.Redact(target)
	}
	var listing Listing
	for _, field := range fields() {
		value, _ := json.Marshal(field.In(&r.Config).Interface())
		setting := Setting{field.Flag(), value, r.Sources[field.Name]}
		if setting.Source == "" {
			setting.Source = Default
		}
		if only == "" || only == field.Name {
			listing.Settings = append(listing.Settings, setting)
		}
	}
	return listing
}

func (t Targets) show(tx *store.Tx, by model.Actor, flags model.Config) (Listing, error) {
	b, err := kernel.Open(tx, by)
	switch {
	case err == nil:
		return t.list(b.Goal.Config, flags, "")
	case model.Is(err, model.NotFound) && by.GoalID == "":
		return t.list(model.Config{}, flags, "")
	}
	return Listing{}, err
}

type setInput struct {
	Key     string   `json:"key" arg:"KEY" required:"true" help:"the setting"`
	Value   []string `json:"value" arg:"VALUE..." help:"its value, or values"`
	Machine bool     `json:"machine" help:"for every Goal on this machine"`
}

func (t Targets) set(call *op.Call, in setInput) (Listing, error) {
	field, change, err := t.parse(in)
	if err != nil {
		return Listing{}, err
	}
	apply := func(layer model.Config) model.Config {
		field.In(&layer).Set(field.In(&change))
		return layer
	}
	if !in.Machine {
		return op.Commit(call, func(tx *store.Tx) (Listing, error) {
			b, err := kernel.Open(tx, call.By)
			if model.Is(err, model.NotFound) && call.By.GoalID == "" {
				err = model.AsError(err).Then("Create a Goal first, or give --machine to set it for every Goal.")
			}
			if err != nil {
				return Listing{}, err
			}
			b.SetConfig(apply(b.Goal.Config), field.Flag())
			return t.list(b.Goal.Config, model.Config{}, field.Name)
		})
	}

	machineFile.Lock()
	defer machineFile.Unlock()
	machine, err := readMachine()
	if err != nil {
		return Listing{}, err
	}
	before, _ := json.Marshal(machine)
	listing := t.describe(layer(apply(machine), model.Config{}, model.Config{}), field.Name)
	return op.Outside(call, store.Change{Kind: "config.set", Subject: field.Flag(), Basis: string(before)}, listing, func() error { return writeMachine(apply(machine)) })
}

// machineFile keeps two requests to one server from losing each other's change.
var machineFile sync.Mutex

// parse gives a Config with just the one field set, or unset.
func (t Targets) parse(in setInput) (field op.Field, change model.Config, err error) {
	var keys []string
	for _, f := range fields() {
		if keys = append(keys, f.Flag()); f.Name == strings.ReplaceAll(in.Key, "-", "_") {
			field = f
		}
	}
	switch {
	case field.Name == "":
		return field, change, model.Errorf(model.Invalid, "There is no setting %q.", in.Key).
			Then("The settings are %s. Limits belong to goal configure.", strings.Join(keys, ", "))
	case len(in.Value) > 1 && field.Type != op.Texts:
		return field, change, model.Errorf(model.Invalid, "%s takes one value.", field.Flag()).Then("Put quotes around text that has spaces.")
	case len(in.Value) == 0:
		return field, change, nil
	}
	input, err := json.Marshal(map[string]json.RawMessage{field.Name: field.JSON(in.Value)})
	if err == nil {
		err = op.Decode(input, &change)
	}
	if err == nil {
		err = Check(&change, t.Validate)
	}
	return field, change, err
}
