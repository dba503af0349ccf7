package kernel

import (
	"encoding/json"
	"slices"
	"strings"

	"yomp/internal/guard"
	"yomp/internal/model"
	"yomp/internal/scope"
)

// Settings are the Goal flags. What is left out stays as it is.
type Settings struct {
	Check        *string         `json:"check" help:"shell command whose exit status 0 means that the Goal is met; \"\" for none"`
	CheckTimeout *model.Duration `json:"check_timeout" tool:"-" help:"how long a check may run (default 30m)"`
	Protect      []string        `json:"protect" tool:"-" help:"glob of paths that change only with the owner's approval"`
	Unpin        []string        `json:"unpin" tool:"-" help:"pinned script or protected path that agents may change"`
	Reviews      string          `json:"reviews" tool:"-" enum:"on,off" help:"whether a fresh agent reviews work that no check proves: on (the default) or off"`
	ReviewEvery  *int64          `json:"review_every" tool:"-" help:"work Turns between reviews of the plan; 0 never (default 6)"`
	Measuring    `tool:"-"`
	model.Limits `tool:"-"`
	NoLimit      []string `json:"no_limit" tool:"-" enum:"max-turns,max-tokens,max-usd,max-time,daily-turns,daily-tokens,daily-usd,daily-time" help:"limit to lift, such as daily-turns"`
}

// Configure changes the Goal's settings. An agent may only tighten limits.
func (b *Board) Configure(in Settings) (OneGoal, error) {
	before, _ := json.Marshal(b.Goal)
	aimed := aims(b.Goal.Metric)
	withheld, err := b.apply(in, false)
	if err == nil && len(withheld) > 0 {
		err = b.ownerOnly("change " + strings.Join(withheld, ", ") + " in this way")
	}
	if err != nil {
		return OneGoal{}, err
	}
	if after, _ := json.Marshal(b.Goal); string(after) != string(before) {
		b.record("goal.configured", b.Goal.ID, &b.Goal.Rev, describeSettings(in))
	}
	if aims(b.Goal.Metric) != aimed {
		b.reconsider()
	}
	return OneGoal{Goal: b.Goal}, nil
}

type configureInput struct {
	Objective *string `json:"objective" help:"a new objective, which calls for a replan"`
	Settings
}

func (b *Board) configureGoal(in configureInput) (OneGoal, error) {
	goal := b.Goal
	if in.Objective == nil || *in.Objective == goal.Objective {
		return b.Configure(in.Settings)
	}
	var unmet model.Unmet
	if unmet.Add(b.ownerOnly("change the objective")); strings.TrimSpace(*in.Objective) == "" {
		unmet.Add(model.Errorf(model.Invalid, "The objective is empty.").Then("Say what should be true at the end."))
	}
	_, err := b.Configure(in.Settings)
	if unmet.Add(err); len(unmet) > 0 {
		return OneGoal{}, unmet.Err()
	}
	old := goal.Objective
	goal.Objective = *in.Objective
	b.record("goal.objective", goal.ID, &goal.Rev, goal.Objective)
	if b.movePlan(false); goal.Planned() {
		b.replan(model.CauseObjective, "the objective has changed", "Fit the plan to the new objective. The old one was: "+old, "")
	}
	return OneGoal{Goal: goal}, nil
}

// apply sets what the caller may set, and names the flags that need the owner.
func (b *Board) apply(in Settings, creating bool) (withheld []string, err error) {
	goal := b.Goal
	may := func(flag string, harmless bool) bool {
		if !harmless && !b.by.IsOwner() {
			withheld = append(withheld, "--"+flag)
			return false
		}
		return true
	}
	var unmet model.Unmet
	if in.Check != nil {
		check, err := cleanCheck(*in.Check)
		unmet.Add(err)
		if same := check == goal.Check; may("check", creating || same) && (!same || b.by.IsOwner()) {
			goal.Check, goal.CheckBy = check, b.by.Source()
		}
	}
	if in.CheckTimeout != nil && may("check-timeout", *in.CheckTimeout == goal.CheckTimeout) {
		if goal.CheckTimeout = *in.CheckTimeout; goal.CheckTimeout == 0 {
			unmet.Add(model.Errorf(model.Invalid, "A check needs some time to run.").Then("Give --check-timeout a duration such as 30m."))
		}
	}
	unmet.Add(b.setMetric(in.Measuring))
	protect, err := cleanGlobs(in.Protect)
	unmet.Add(err)
	if len(protect) > 0 && may("protect", creating) {
		goal.Protect, goal.Unpinned = union(goal.Protect, protect), without(goal.Unpinned, protect)
	}
	unpin, err := cleanGlobs(in.Unpin)
	unmet.Add(err)
	if len(unpin) > 0 && may("unpin", false) {
		goal.Protect, goal.Unpinned = without(goal.Protect, unpin), union(goal.Unpinned, unpin)
	}
	if in.Reviews != "" && may("reviews", in.Reviews == "on") {
		goal.Reviews = in.Reviews == "on"
	}
	if in.ReviewEvery != nil && may("review-every", creating) {
		goal.ReviewEvery = *in.ReviewEvery
	}
	limits := &goal.Limits
	setLimit(&limits.MaxTurns, in.MaxTurns, "max-turns", in.NoLimit, may)
	setLimit(&limits.MaxTokens, in.MaxTokens, "max-tokens", in.NoLimit, may)
	setLimit(&limits.MaxUSD, in.MaxUSD, "max-usd", in.NoLimit, may)
	setLimit(&limits.MaxTime, in.MaxTime, "max-time", in.NoLimit, may)
	setLimit(&limits.DailyTurns, in.DailyTurns, "daily-turns", in.NoLimit, may)
	setLimit(&limits.DailyTokens, in.DailyTokens, "daily-tokens", in.NoLimit, may)
	setLimit(&limits.DailyUSD, in.DailyUSD, "daily-usd", in.NoLimit, may)
	setLimit(&limits.DailyTime, in.DailyTime, "daily-time", in.NoLimit, may)
	return withheld, unmet.Err()
}

func setLimit[N ~int64 | ~float64](limit **N, wanted *N, flag string, lifted []string, may func(string, bool) bool) {
	if wanted == nil && !slices.Contains(lifted, flag) {
		return
	}
	if tightens := *limit == nil || wanted != nil && *wanted <= **limit; may(flag, tightens) {
		*limit = wanted
	}
}

// describeSettings lists the flags that were given, for the audit trail.
func describeSettings(in Settings) string {
	text, _ := json.Marshal(in)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // it was just marshalled
	var given []string
	for name, value := range fields {
		if string(value) != "null" && (string(value) != `""` || name == "check" || name == "measure" || name == "target") {
			given = append(given, name+"="+string(value))
		}
	}
	slices.Sort(given)
	return strings.Join(given, " ")
}

func cleanCheck(check string) (string, error) {
	check = strings.TrimSpace(check)
	if check == "" {
		return "", nil
	}
	if err := guard.Validate(check); err != nil {
		return "", model.Errorf(model.Invalid, "The check %q cannot start: %v.", model.Clip(check, 80), err).Then("Correct its quoting.")
	}
	return check, nil
}

func cleanGlobs(globs []string) ([]string, error) {
	var cleaned []string
	for _, glob := range globs {
		clean, err := scope.Clean(glob)
		if err != nil {
			return nil, model.Errorf(model.Invalid, "Cannot use that path: %v.", err).Then("Write it from the repository's root, like src or docs/**/*.md.")
		}
		cleaned = union(cleaned, []string{clean})
	}
	return cleaned, nil
}

func union(a, b []string) []string { return append(without(a, b), b...) }

func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}
