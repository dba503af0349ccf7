package dashboard

import (
	"cmp"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"yomp/internal/app"
	"yomp/internal/config"
	"yomp/internal/delegation"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
)

// setting is one row of a settings page. A list's value has an item a line.
type setting struct {
	op.Field
	Value  string
	Source config.Source
}

// Choices are the values of a setting that has few.
func (s setting) Choices() []string {
	switch s.Type {
	case op.Switch:
		return []string{"true", "false"}
	case op.Text:
		return s.Enum
	}
	return nil
}

// Multiline reports whether a one-line field would lose some of a value.
func (s setting) Multiline() bool {
	return s.Type == op.Texts || s.Name == "objective" || strings.Contains(s.Value, "\n")
}

type settingsPage struct {
	Groups   []settingGroup
	Preview  *setting // the edited one, as it would be
	Token    string
	Bindings []*delegation.Binding
}

type settingGroup struct {
	Title  string
	Rows   []setting
	Runner bool // they are config's, and so can be inherited
}

func machineSettings(v *visit) error { return v.settings(settingsPage{}) }

func goalSettings(v *visit) error {
	if do := v.Form.Get("do"); do == "grant" || do == "revoke" {
		if changed, _ := act[delegation.Bindings](v, "delegation "+do, v.given("binding_id")); changed != nil {
			return v.redirect(v.Path() + "#bindings")
		}
	}
	granted, err := read[delegation.Bindings](v, "delegation list")
	if err != nil {
		return err
	}
	rows := goalRows(v.Goal.Goal)
	limits := slices.IndexFunc(rows, func(s setting) bool { return s.Name == "max_turns" })
	return v.settings(settingsPage{Bindings: granted.Bindings, Groups: []settingGroup{{v.t("Goal"), rows[:limits], false}, {v.t("Limits"), rows[limits:], false}}})
}

func (v *visit) settings(page settingsPage) error {
	listing, err := read[config.Listing](v, "config show")
	if err != nil {
		return err
	}
	page.Groups = append(page.Groups, settingGroup{v.t("Runner"), runnerRows(listing), true})
	for _, group := range page.Groups {
		at := slices.IndexFunc(group.Rows, func(s setting) bool { return s.Name == v.Query("edit") })
		if at < 0 {
			continue
		}
		change, row := v.configure, group.Rows[at]
		if group.Runner {
			change = v.setConfig
		}
		switch do := v.Form.Get("do"); {
		case do == "preview" || do == "apply":
			rows, preview := change(row)
			if rows != nil && preview == nil {
				return v.redirect(v.Path() + "#" + row.Name)
			} else if rows != nil {
				page.Preview, page.Token = &rows[slices.IndexFunc(rows, func(s setting) bool { return s.Name == row.Name })], preview.Token
			}
		case do == "" && row.Name != "notify": // its value is shown with the secrets taken out
			v.Form.Set("value", row.Value)
		}
	}
	return v.draw("settings", v.t("Settings"), page)
}

// configure changes one of a Goal's own settings, and gives the rows as they then are.
func (v *visit) configure(row setting) ([]setting, *op.Preview) {
	value := v.Form.Get("value")
	input := url.Values{row.Name: {typed(value)}}
	switch {
	case row.Name == "protect":
		input = url.Values{"protect": without(lines(value), lines(row.Value)), "unpin": without(lines(row.Value), lines(value))}
	case value == "" && (strings.HasPrefix(row.Name, "max_") || strings.HasPrefix(row.Name, "daily_")):
		input = url.Values{"no_limit": {row.Flag()}}
	}
	one, preview := act[kernel.OneGoal](v, "goal configure", input)
	if one == nil {
		return nil, nil
	}
	return goalRows(one.Goal), preview
}

// setConfig changes one of the runner's settings. An empty value leaves it to the layer below.
func (v *visit) setConfig(row setting) ([]setting, *op.Preview) {
	input := v.given("value")
	if row.Type == op.Texts {
		input["value"] = lines(v.Form.Get("value"))
	} else if input.Has("value") {
		input.Set("value", typed(input.Get("value")))
	}
	if input.Set("key", row.Name); v.Goal == nil {
		input.Set("machine", "true")
	}
	listing, preview := act[config.Listing](v, "config set", input)
	if listing == nil {
		return nil, nil
	}
	return runnerRows(listing), preview
}

// nothing is how empty text is shown and typed, since an empty field means no value at all.
const nothing = `""`

func typed(value string) string {
	if value == nothing {
		return ""
	}
	return value
}

func runnerRows(listing *config.Listing) (rows []setting) {
	fields := op.FieldsOf(reflect.TypeFor[model.Config]())
	for _, s := range listing.Settings {
		row := setting{fields[slices.IndexFunc(fields, func(f op.Field) bool { return f.Flag() == s.Key })], textOf(s.Value), s.Source}
		if string(s.Value) == nothing {
			row.Value = nothing
		}
		rows = append(rows, row)
	}
	return rows
}

// goalRows are the flags of `goal configure` that a Goal has a value for.
func goalRows(goal *model.Goal) (rows []setting) {
	values, defaults := valuesOf(goal), valuesOf(kernel.DefaultGoal())
	for _, field := range app.Named("goal configure").Fields() {
		if slices.Contains([]string{"unpin", "no_limit", "measure", "lower", "higher", "target", "patience"}, field.Name) {
			continue
		}
		row := setting{field, textOf(values[field.Name]), config.Goal}
		if row.Value == textOf(defaults[field.Name]) {
			row.Source = config.Default
		}
		rows = append(rows, row)
	}
	return rows
}

func valuesOf(goal *model.Goal) (values map[string]json.RawMessage) {
	text, _ := json.Marshal(struct {
		*model.Goal
		model.Limits
		Reviews string `json:"reviews"`
	}{goal, goal.Limits, map[bool]string{true: "on", false: "off"}[goal.Reviews]})
	_ = json.Unmarshal(text, &values) // it was just marshalled
	return values
}

// textOf is a value as a person would type it.
func textOf(value json.RawMessage) (text string) {
	var list []string
	if json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &list) != nil {
		return string(value)
	}
	return cmp.Or(text, strings.Join(list, "\n"))
}
