package schedule

import (
	"cmp"
	"reflect"
	"strings"
	"unicode"

	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

type destination struct {
	To courier.Destination `json:"to" help:"where reports go: chat (the default), chat:ID, file:PATH, lark, lark:CHAT_ID or a target for notices"`
}

type addInput struct {
	Name string `json:"name" arg:"NAME" required:"true" help:"the schedule's name"`
	When
	destination
	Action
	Preset string `json:"preset" enum:"triage,changelog,pull-requests" help:"triage, changelog or pull-requests: defaults for the calendar and the Todo"`
}

func add(call *op.Call, in addInput) (One, error) {
	return op.Commit(call, func(tx *store.Tx) (One, error) {
		b, err := kernel.Open(tx, call.By)
		if err != nil {
			return One{}, err
		}
		s := &Schedule{Key: key(b.Goal.ID, in.Name), GoalID: b.Goal.ID, Name: strings.TrimSpace(in.Name)}
		s.Cron, s.Action = preset(in.Preset)
		for _, field := range op.FieldsOf(reflect.TypeFor[Action]()) {
			if given := field.In(&in.Action); !given.IsZero() {
				field.In(&s.Action).Set(given)
			}
		}
		var unmet model.Unmet
		unmet.Add(s.checkName(tx, b))
		_, err = s.set(in.When, tx.Now)
		unmet.Add(err)
		unmet.Add(s.checkAction(b))
		if unmet.Add(s.address(tx, call.Env, in.To)); len(unmet) > 0 {
			return One{}, unmet.Err()
		}
		schedules.Insert(tx, s)
		s.save(tx, b, "added")
		return One{s.describe(tx, b), s.advice(b.Goal)}, nil
	})
}

func (s *Schedule) checkName(tx *store.Tx, b *kernel.Board) error {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if len([]rune(s.Name)) > 40 || strings.ContainsFunc(s.Name, odd) || strings.HasPrefix(s.Name, "-") {
		return model.Errorf(model.Invalid, "%q cannot name a schedule.", model.Clip(s.Name, 60)).Then("Use up to 40 letters, digits, hyphens and underscores.")
	}
	if schedules.First(tx, `WHERE schedule_key = $1`, s.Key) != nil {
		return model.Errorf(model.Conflict, "There is already a schedule %s.", s.Name).Then("Change it with schedule update, or choose another name; %s shows those in use.", b.Goal.Command("schedule list"))
	}
	return nil
}

// checkAction refuses a flag that would be ignored, and completes the id of a repeat.
func (s *Schedule) checkAction(b *kernel.Board) error {
	a := &s.Action
	switch {
	case a.Repeat != "":
		if !reflect.DeepEqual(*a, Action{Repeat: a.Repeat}) {
			return model.Errorf(model.Invalid, "A repeat keeps the terms of its Todo.").Then("Give only --repeat and a calendar.")
		}
		todo, err := b.Repeatable(a.Repeat)
		a.Repeat = model.Known(todo).ID
		return err
	case a.Todo != "" && a.Narrative:
		return model.Errorf(model.Invalid, "Only a report has a narrative.").Then("Leave out --narrative, or add two schedules.")
	case a.Todo != "":
		return b.CheckDraft(a.draft())
	case !reflect.DeepEqual(*a, Action{Narrative: a.Narrative, Assignee: a.Assignee}), a.Assignee != "" && !a.Narrative:
		return model.Errorf(model.Invalid, "Some of those flags are for a Todo or a narrative, and there is none.").Then("Add --todo TITLE or --narrative, or leave them out.")
	}
	return kernel.CheckAgent(a.Assignee)
}

// address sets where reports go. A Schedule keeps its conversation unless another is named.
func (s *Schedule) address(tx *store.Tx, env op.Env, to courier.Destination) (err error) {
	switch kind, _ := s.Destination.Cut(); {
	case !s.Action.Reports() && to != "":
		return model.Errorf(model.Invalid, "Only a report has a destination.").Then("Leave out --to.")
	case !s.Action.Reports(), to == "" && s.Destination != "", to == courier.ToChat && kind == courier.ToChat:
		return nil
	}
	s.Destination, err = courier.Resolve(tx, env, cmp.Or(to, courier.ToChat), s.GoalID, s.GoalID+" · "+s.Name)
	return err
}

// advice says what must be running for the Schedule to come to anything.
func (s *Schedule) advice(goal *model.Goal) string {
	if goal.Served || s.Action.Reports() && !s.Action.Narrative {
		return "It fires while yomp serve or yomp run is up."
	}
	return "It fires while yomp serve or yomp run is up. For serve to work on its Todos too, hand the Goal over with " + goal.Command("goal start") + "."
}

type updateInput struct {
	nameRef
	When
	destination
	Narrative *bool `json:"narrative" help:"have an Agent open the report with a narrative; =false for none"`
}

func update(call *op.Call, in updateInput) (One, error) {
	return op.Commit(call, func(tx *store.Tx) (One, error) {
		s, b, err := in.open(tx, call.By)
		if err != nil {
			return One{}, err
		}
		var unmet model.Unmet
		if in.When != (When{}) {
			due := s.DueAt
			_, err = s.set(in.When, tx.Now)
			if unmet.Add(err); s.First <= due && due <= tx.Now {
				s.DueAt = due // a time that has come still fires
			}
		}
		if in.Narrative != nil {
			if s.Action.Narrative = *in.Narrative; s.Action.Reports() && !s.Action.Narrative {
				s.Action.Assignee = ""
			}
			unmet.Add(s.checkAction(b))
		}
		if unmet.Add(s.address(tx, call.Env, in.To)); len(unmet) > 0 {
			return One{}, unmet.Err()
		}
		s.save(tx, b, "updated")
		return One{Schedule: s.describe(tx, b)}, nil
	})
}
