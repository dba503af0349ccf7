package dashboard

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/app"
	"yomp/internal/config"
	"yomp/internal/fleet"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/runner"
	"yomp/internal/store"
)

// review is what the owner reads before a Goal starts, and so before anything is spent.
type review struct {
	Goal      *model.Goal
	Settings  config.Resolved // with what the machine adds
	Dir       string
	Token     string
	Continues bool // the Goal is not new
	Hosts     []runner.HostReport
	Ready     bool
}

// Limits are the Goal's.
func (r review) Limits() []model.Meter { return r.Goal.Limits.Meters(model.Tally{}, model.Tally{}) }

// start previews or applies `goal start`. Once the Goal has started, it gives that Goal's address.
func (v *visit) start(p *fleet.Project, by model.Actor, input url.Values) (r *review, started string) {
	one, preview := write[kernel.OneGoal](v, p.Env, by, "goal start", input)
	switch {
	case one == nil:
		return nil, ""
	case preview == nil:
		return nil, goalURL(p, one.Goal.ID)
	}
	settings, err := config.Resolve(one.Goal.Config, model.Config{})
	if v.refuse(err); err != nil {
		return nil, ""
	}
	r = &review{Goal: one.Goal, Settings: settings, Dir: p.Dir, Token: preview.Token, Ready: true}
	r.Continues = !slices.ContainsFunc(preview.Changes, func(c store.Change) bool { return c.Kind == "goal.created" })
	if !v.Demo() {
		r.Hosts, r.Ready = v.hosts(p.Env, one.Goal.Config)
	}
	for i, h := range r.Hosts {
		if err := h.Refusal(one.Goal.Limits, settings); err != nil && h.Used {
			r.Hosts[i].Error, r.Ready = model.AsError(err), false
		}
	}
	return r, ""
}

// hosts are those that a run would use or, if it could not start, those that it would try.
func (v *visit) hosts(env op.Env, chosen model.Config) (reports []runner.HostReport, ready bool) {
	input := url.Values{"host": chosen.Host}
	if chosen.AgentCommand != nil && (slices.Contains(chosen.Host, "command") || slices.Contains(chosen.Host, "acp")) {
		input.Set("agent_cmd", *chosen.AgentCommand)
	}
	list, _, err := app.Ask[runner.HostList](v.r.Context(), env, v.site.By, "host list", input)
	if v.refuse(err); err != nil {
		return nil, false
	}
	if used := slices.DeleteFunc(slices.Clone(list.Hosts), func(h runner.HostReport) bool { return !h.Used }); len(used) > 0 {
		return used, true
	}
	return list.Hosts, false
}

var newGoalFields = []string{"objective", "check", "host", "agent_cmd", "model", "workers", "max_turns", "max_tokens", "max_usd", "max_time"}

type newGoalPage struct {
	Fields  []string
	Folders []string
	Review  *review
}

func newGoal(v *visit) error {
	page := newGoalPage{Fields: append([]string{"folder"}, newGoalFields...)}
	for _, p := range v.Projects {
		if _, inGit := git.Locate(p.Dir); inGit {
			page.Folders = append(page.Folders, p.Dir)
		}
	}
	switch v.Form.Get("do") {
	case "":
		v.Form = url.Values{"objective": {v.Query("objective")}, "folder": page.Folders[:min(len(page.Folders), 1)]}
	case "preview", "start":
		p, err := v.projectAt(v.Form.Get("folder"))
		if err == nil && v.Form.Get("objective") == "" {
			err = model.Errorf(model.Invalid, "The objective is empty.").Then("Say what should be true at the end.")
		}
		if v.refuse(err); err != nil {
			break
		}
		var started string
		by := v.site.By
		by.GoalID = ""
		if page.Review, started = v.start(p, by, v.given(newGoalFields...)); started != "" {
			return v.redirect(started)
		}
	}
	return v.draw("new", v.t("New Goal"), page)
}

// projectAt is the project of a folder as a person types it, which may be new to yomp.
func (v *visit) projectAt(folder string) (*fleet.Project, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder+"/", "~/") {
		folder = home + folder[1:]
	}
	dir, err := filepath.EvalSymlinks(folder)
	if err != nil || !filepath.IsAbs(dir) {
		return nil, model.Errorf(model.Invalid, "There is no folder %q.", folder).Then("Give the whole path of a git repository on this machine.")
	}
	repo, inGit := git.Locate(dir)
	if !inGit {
		return nil, model.Errorf(model.Invalid, "%s is not in a git repository, and a run lands its work as commits.", dir).Then("Give the whole path of a git repository on this machine.")
	}
	for _, p := range v.Projects {
		if p.Dir == repo.Root {
			return p.Project, nil
		}
	}
	if !v.site.By.IsOwner() {
		return nil, model.Errorf(model.OwnerOnly, "Only the owner may add a project.").Then("Ask the owner to do it from their own terminal.")
	}
	return v.site.Fleet.Add(app.Place{Cwd: repo.Root}), nil
}
