package runner

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/git"
	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/project"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// start makes sure that the run can work before it stores anything, so that bad
// input leaves nothing behind. It is not ready if the run would end at once.
func (r *runner) start(ctx context.Context, by model.Actor, in Input) (ready bool, err error) {
	if by.TurnID != "" {
		return false, model.Errorf(model.Blocked, "A run cannot start inside a Turn, where it would escape the Goal's limits.").Then("Add a Todo instead.")
	}
	if in.Objective != nil && strings.TrimSpace(*in.Objective) == "" {
		return false, model.Errorf(model.Invalid, "The objective is empty.").Then("Say what should be true at the end, or give none to continue a Goal.")
	}
	head, err := r.openRepo()
	if err != nil {
		return false, err
	}
	var terms kernel.Terms
	err = r.DB.Preview(ctx, func(tx *store.Tx) error {
		b, _, err := openGoal(tx, by, in)
		if err == nil {
			// Nothing needs trying if nothing will be launched. A dead runner's Turn may hide work.
			action := b.Decide().Action
			idle := action == rule.Stop || action == rule.Ask && in.NoWait
			terms, ready = b.Terms(nil), !idle || b.Goal.Status == model.GoalActive && b.Goal.Todos.Running > 0
		}
		return err
	})
	if err != nil {
		return false, err
	}
	goal := terms.Goal
	r.by.GoalID, r.branch = goal.ID, "refs/heads/"+goal.Branch
	var plan plan
	if ready {
		if plan, err = r.preflight(ctx, head, terms, in); err != nil {
			return false, err
		}
	}

	err = r.DB.Write(ctx, func(tx *store.Tx) error {
		b, notice, err := openGoal(tx, by, in)
		if err != nil {
			return err
		}
		if ready {
			b.Prepare(r.settings, plan.base, plan.inferred)
		}
		plan.goal, plan.meters, plan.notice = b.Goal, b.Meters(), notice
		return nil
	})
	if err != nil || !ready {
		return false, err
	}
	r.by, r.branch = model.Actor{GoalID: plan.goal.ID, AgentID: r.agentName(by)}, "refs/heads/"+plan.goal.Branch
	if err := r.ensureBranch(plan.tip); err != nil {
		return false, err
	}
	return true, r.announce(plan)
}

// agentName is one name per slot, so that runners on one machine never share a Turn.
func (r *runner) agentName(by model.Actor) string {
	switch {
	case by.AgentID != "" && !by.Unnamed:
		return by.AgentID
	case r.slot.Number > 1:
		return fmt.Sprint("runner-", r.slot.Number)
	}
	return "runner"
}

func (r *runner) openRepo() (head git.Commit, err error) {
	repo, found := git.Locate(r.Dir)
	if !found {
		return head, model.Errorf(model.Unavailable, "%s is not in a git repository, and a run lands its work as commits.", r.Dir).
			Then("Go to your project's folder, or start a repository here with git init and a first commit.")
	}
	if head, err = repo.Resolve("HEAD"); err == nil && head.ID == "" {
		err = model.Errorf(model.Unavailable, "This repository has no commits, so there is nothing for an agent to start from.").
			Then(`Commit your files first: git add -A && git commit -m "Start"`)
	}
	if err != nil {
		return head, err
	}
	r.repo = repo.Identified()
	folder, err := filepath.Rel(repo.Root, r.Dir)
	r.folder = filepath.ToSlash(folder)
	return head, err
}

// openGoal continues the Goal that is meant, or creates it.
func openGoal(tx *store.Tx, by model.Actor, in Input) (b *kernel.Board, notice string, err error) {
	objective := model.Known(in.Objective)
	if objective != "" {
		tx.Lock("goals")
		goals := kernel.Goals(tx)
		i := slices.IndexFunc(goals, func(g *model.Goal) bool {
			return g.ID == by.GoalID || by.GoalID == "" && g.Status != model.GoalDone && sameText(g.Objective, objective)
		})
		if i < 0 {
			if b, notice, err = kernel.CreateGoal(tx, by, kernel.NewGoal{Objective: objective, Settings: in.Settings}); err == nil {
				b.AddObjective()
			}
			return b, notice, err
		}
		if by.GoalID = goals[i].ID; !sameText(goals[i].Objective, objective) {
			return nil, "", model.Errorf(model.Conflict, "Goal %s has another objective: %s", by.GoalID, model.Clip(goals[i].Objective, 100)).
				Then("Leave out the objective to continue that Goal, or choose another --goal-id.")
		}
	}
	if b, err = kernel.Attend(tx, by); err != nil {
		return nil, "", err
	}
	if objective != "" && b.Goal.Todos == (model.Counts{}) {
		b.AddObjective()
	}
	_, err = b.Configure(in.Settings)
	return b, "", err
}

func sameText(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// preflight finds the host, the starting commit and the check, and tries each.
func (r *runner) preflight(ctx context.Context, head git.Commit, terms kernel.Terms, in Input) (p plan, err error) {
	goal := terms.Goal
	if r.settings, err = settle(goal.Runner, in); err != nil {
		return p, err
	}
	var unmet model.Unmet
	p.host, err = r.chooseHost(ctx)
	if unmet.Add(err); err == nil && !p.host.Priced && (goal.Limits.MaxUSD != nil || goal.Limits.DailyUSD != nil) {
		unmet.Add(model.Errorf(model.Invalid, "%s reports no dollars, so a dollar limit could not hold.", p.host.Program).
			Then("Limit tokens instead, with --max-tokens or --daily-tokens; --no-limit lifts a limit that the Goal has."))
	}
	p.tip, p.base, err = r.startingPoint(goal, head)
	if unmet.Add(err); len(unmet) > 0 {
		return p, unmet.Err()
	}

	reader := r.repo.Reader()
	files := reader.Tree(p.tip.ID)
	if goal.CheckBy == "" {
		p.inferred = project.Check(files, r.folder)
		terms.Policy.Checks = append(terms.Policy.Checks, p.inferred)
	}
	p.pins, p.setup = guard.Pins(files, terms.Policy), workspace.Plan(files, r.settings.Setup, r.folder).Command
	if err := cmp.Or(reader.Close(), r.fromRoot(files, goal.Check)); err != nil {
		return p, err
	}
	if err := r.takeSlot(); err != nil {
		return p, err
	}
	r.writable = project.Caches(verify.Environ())
	p.check, err = r.tryCheck(ctx, p.tip, cmp.Or(goal.Check, p.inferred), goal.CheckTimeout)
	return p, err
}

// fromRoot refuses a check that names a file as seen from the user's subfolder.
func (r *runner) fromRoot(files *git.Tree, check string) error {
	for word := range strings.FieldsSeq(check) {
		if files.ID(path.Join(r.folder, word)) != "" && files.ID(path.Clean(word)) == "" && !strings.Contains(check, r.folder) {
			return model.Errorf(model.Unavailable, "The check cannot start: checks run at the root of the repository, and %s is in %s.", word, r.folder).
				Then("Put cd %s && before it.", r.folder)
		}
	}
	return nil
}

// settle lays the flags over how the Goal last ran.
func settle(last model.Runner, in Input) (model.Runner, error) {
	s := last
	s.Host, s.AgentCommand = cmp.Or(in.Host, last.Host), cmp.Or(in.AgentCommand, last.AgentCommand)
	if in.AgentCommand != "" {
		s.Host = cmp.Or(in.Host, "command")
	}
	if s.Host != last.Host {
		s.Model = "" // a model's name belongs to its host
	}
	s.Model, s.Setup, s.Network = *cmp.Or(in.Model, &s.Model), cmp.Or(in.Setup, last.Setup), *cmp.Or(in.Network, &last.Network)
	s.TurnTimeout = *cmp.Or(in.TurnTimeout, new(cmp.Or(last.TurnTimeout, 60*model.Minute)))
	s.SilenceTimeout = *cmp.Or(in.SilenceTimeout, new(cmp.Or(last.SilenceTimeout, 15*model.Minute)))
	switch {
	case s.TurnTimeout == 0 || s.SilenceTimeout == 0:
		return s, model.Errorf(model.Invalid, "A timeout of zero would stop every Turn at once.").Then("Give a duration such as 30m.")
	case in.AgentCommand != "" && s.Host != "command":
		return s, model.Errorf(model.Invalid, "--agent-cmd is for the command host, not for %s.", s.Host).Then("Leave out --host or --agent-cmd.")
	}
	return s, nil
}

// startingPoint is the tip of the Goal's branch or, until there is one, the user's commit.
func (r *runner) startingPoint(goal *model.Goal, head git.Commit) (tip git.Commit, base string, err error) {
	if tip, err = r.repo.Resolve(r.branch); err != nil || tip.ID == "" {
		if blocker, _ := r.repo.Resolve("refs/heads/yomp"); blocker.ID != "" {
			err = model.Errorf(model.Conflict, "A branch named yomp keeps git from making %s.", goal.Branch).Then("Rename it: git branch -m yomp yomp-old")
		}
		// Work that landed comes back, unless the user has it.
		if landed, _ := r.repo.Resolve(goal.Landed); goal.Landed != "" && landed.ID != "" && err == nil {
			if merged, err := r.repo.Contains(head.ID, landed.ID); !merged {
				r.Display.Line(fmt.Sprintf("The branch %s is gone and was not merged, so it is restored at %.8s.", goal.Branch, landed.ID))
				return landed, goal.Base, err
			}
		}
		return head, head.ID, err
	}
	if goal.Base == "" && tip != head {
		return tip, "", model.Errorf(model.Conflict, "The branch %s exists already, and this Goal did not make it.", goal.Branch).
			Then("Rename or delete that branch, or choose another --goal-id.")
	}
	if err := r.movable(); err != nil {
		return tip, "", model.Errorf(model.Blocked, "%v", err).Then("Then run the same command again.")
	}
	return tip, cmp.Or(goal.Base, head.ID), nil
}

func (r *runner) ensureBranch(start git.Commit) error {
	err := r.repo.Move(r.branch, "", start.ID)
	if tip, _ := r.repo.Resolve(r.branch); tip.ID != "" {
		return nil
	}
	return err
}

func (r *runner) takeSlot() (err error) {
	if r.home, err = workspace.Open(r.repo, r.StateDir); err != nil {
		return err
	}
	if r.slot, err = r.home.Acquire(); err != nil {
		return err
	}
	return r.recover(r.slot)
}

// tryCheck sets a worktree up and runs the check once, to learn whether it starts and passes.
func (r *runner) tryCheck(ctx context.Context, tip git.Commit, check string, timeout model.Duration) (*model.CheckResult, error) {
	failure, err := r.prepare(ctx, r.slot.Check, tip.ID)
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, model.Errorf(model.Unavailable, "Set-up %s in a fresh worktree.\n$ %s\n%s", failure.Ending(), failure.Command, failure.Output).
			Then(`Fix the cause, give your own command with --setup, or skip set-up with --setup "".`)
	}
	result, err := r.check(ctx, tip, check, timeout)
	if verify.CannotStart(result) {
		return nil, cannotStart(result).Then("Install or commit what it runs, prepare the worktree with --setup, or give another --check.")
	}
	return result, err
}

func cannotStart(result *model.CheckResult) *model.Error {
	return model.Errorf(model.Unavailable, "The check cannot start in a worktree, which holds only committed files.\n$ %s\n%s", result.Command, result.Output)
}
