// Package config resolves how work is run from four layers: default, machine,
// Goal and flag. The machine's layer is a file, and the Goal's is in the store.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"yomp/internal/model"
	"yomp/internal/op"
)

// Source is the layer that a value came from.
type Source string

// The layers, weakest first.
const (
	Default Source = "default"
	Machine Source = "machine"
	Goal    Source = "goal"
	Flag    Source = "flag"
)

func defaults() model.Config {
	return model.Config{
		Workers: new(int64(1)), Network: new(false), Reserve: new(int64(0)), KeepAwake: new(true),
		TurnTimeout: new(60 * model.Minute), SilenceTimeout: new(15 * model.Minute),
		Explore: new("off"), Delivery: model.Delivery{ContextDelivery: new("on")},
	}
}

// Resolved is the Config in force. Every field that has a default is set.
type Resolved struct {
	model.Config
	Sources map[string]Source // by field name
}

// Resolve lays the layers over each other.
func Resolve(goal, flags model.Config) (Resolved, error) {
	machine, err := readMachine()
	return layer(machine, goal, flags), err
}

func layer(machine, goal, flags model.Config) Resolved {
	r := Resolved{Sources: map[string]Source{}}
	sources := []Source{Default, Machine, Goal, Flag}
	for i, layer := range []model.Config{defaults(), machine, goal, flags} {
		for _, field := range fields() {
			if value := field.In(&layer); !value.IsNil() {
				field.In(&r.Config).Set(value)
				r.Sources[field.Name] = sources[i]
			}
		}
	}
	return r
}

// Lean reports whether briefs are delivered lean. A machine's file that cannot be read holds no brief up.
func Lean(goal model.Config, flag model.Delivery) bool {
	settings, _ := Resolve(goal, model.Config{Delivery: flag})
	return *settings.ContextDelivery == "on"
}

// Overlay is one layer with another laid over it.
func Overlay(under, over model.Config) model.Config {
	for _, field := range fields() {
		if value := field.In(&over); !value.IsNil() {
			field.In(&under).Set(value)
		}
	}
	return under
}

func fields() []op.Field { return op.FieldsOf(reflect.TypeFor[model.Config]()) }

// Check refuses values that no run could use, and makes folders absolute.
func Check(c *model.Config, target func(string) error) error {
	var unmet model.Unmet
	if c.Workers != nil && (*c.Workers < 1 || *c.Workers > 64) {
		unmet.Add(model.Errorf(model.Invalid, "There cannot be %d workers.", *c.Workers).Then("Give from 1 to 64."))
	}
	if c.TurnTimeout != nil && *c.TurnTimeout == 0 || c.SilenceTimeout != nil && *c.SilenceTimeout == 0 {
		unmet.Add(model.Errorf(model.Invalid, "A timeout of zero would stop every Turn at once.").Then("Give a duration such as 30m."))
	}
	if model.Known(c.Reserve) > 99 {
		unmet.Add(model.Errorf(model.Invalid, "A reserve of %d percent leaves the agent nothing.", *c.Reserve).Then("Give from 0 to 99."))
	}
	for i, folder := range c.AllowWrite {
		absolute, err := filepath.Abs(folder)
		if info, _ := os.Stat(absolute); err != nil || folder == "" || info == nil {
			unmet.Add(model.Errorf(model.Invalid, "Cannot allow writing to %q, which does not exist.", folder).Then("Create it first."))
		}
		c.AllowWrite[i] = absolute
	}
	for _, notify := range c.Notify {
		unmet.Add(target(notify))
	}
	return unmet.Err()
}

var relocated string

// Relocate gives this process settings of its own, before it has read any. It is for the demo.
func Relocate(dir string) { relocated = dir }

// Dir holds the machine's settings. It is empty for a user with no home.
func Dir() string {
	if relocated != "" {
		return relocated
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "yomp")
}

// MachinePath is the file of the machine's layer.
func MachinePath() string { return filepath.Join(Dir(), "config.json") }

func readMachine() (c model.Config, err error) {
	text, err := os.ReadFile(MachinePath())
	if Dir() == "" || errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err == nil {
		err = op.Decode(bytes.TrimPrefix(text, []byte("\ufeff")), &c)
	}
	if err != nil {
		return model.Config{}, model.Errorf(model.Invalid, "Cannot use %s: %v", MachinePath(), err).Then("Correct that file, or delete it and use yomp config set.")
	}
	return c, nil
}

// writeMachine keeps the file private, since a notice's URL is often a secret.
func writeMachine(c model.Config) error {
	if Dir() == "" {
		return model.Errorf(model.Unavailable, "There is no folder for this machine's settings.").Then("Set HOME or XDG_CONFIG_HOME.")
	}
	return WritePrivate(MachinePath(), c)
}

// Secrets is the folder, within the user's state, that agents cannot read.
func Secrets(stateDir string) string { return filepath.Join(stateDir, "secrets") }

// WritePrivate replaces a JSON file that only its user can read.
func WritePrivate[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	draft := path + "." + model.NewID()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = os.WriteFile(draft, append(text, '\n'), 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
