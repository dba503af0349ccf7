package runner

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"yomp/internal/git"
	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/project"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// preflight finds the hosts, the starting commit and the check, and tries each.
func (r *runner) preflight(ctx context.Context, by model.Actor, head git.Commit, terms kernel.Terms) (p plan, err error) {
	goal := terms.Goal
	var unmet model.Unmet
	if p.hosts, err = r.probeHosts(ctx); err != nil {
		unmet.Add(err)
		p.hosts = nil
	}
	for _, h := range p.hosts {
		unmet = append(unmet, measurable(h, goal.Limits, r.settings)...)
	}
	if len(p.hosts) > int(*r.settings.Workers) {
		unmet.Add(model.Errorf(model.Invalid, "There are %d hosts and fewer workers.", len(p.hosts)).Then("Give --workers %d, or one --host.", len(p.hosts)))
	}
	if len(p.hosts) > 1 && model.Known(r.settings.Model) != "" {
		unmet.Add(model.Errorf(model.Invalid, "One model's name cannot suit several hosts.").Then(`Choose each model in its host's own settings, and give --model "".`))
	}
	if len(unmet) == 0 {
		unmet.Add(r.hire(by, p.hosts))
	}
	p.tip, p.base, err = r.startingPoint(goal, head)
	if unmet.Add(err); len(unmet) > 0 {
		return p, unmet.Err()
	}

	reader := r.repo.Reader()
	files := reader.Tree(p.tip.Tree)
	if goal.CheckBy == "" {
		p.inferred = project.Check(files, r.folder)
		terms.Policy.Checks = append(terms.Policy.Checks, p.inferred)
	}
	p.pins, p.setup = guard.Pins(files, terms.Policy), workspace.Plan(files, r.settings.Setup, r.folder).Command
	err = cmp.Or(reader.Close(), r.fromRoot(files, goal.Check, "The check cannot start: checks run"),
		r.fromRoot(files, terms.Policy.Measure, "The measuring command cannot start: it runs"))
	if err != nil {
		return p, err
	}
	p.check, err = r.workers[0].tryCheck(ctx, p.tip, cmp.Or(goal.Check, p.inferred), goal.CheckTimeout)
	if err == nil && goal.Metric != nil {
		p.baseline, err = r.workers[0].survey(ctx, terms, p.tip)
	}
	return p, err
}

// fromRoot refuses a command that names a file as seen from the user's subfolder.
func (r *runner) fromRoot(files *git.Tree, command, refusal string) error {
	for word := range strings.FieldsSeq(command) {
		if files.ID(path.Join(r.folder, word)) != "" && files.ID(path.Clean(word)) == "" && !strings.Contains(command, r.folder) {
			return model.Errorf(model.Unavailable, "%s at the root of the repository, and %s is in %s.", refusal, word, r.folder).
				Then("Put cd %s && before it.", r.folder)
		}
	}
	return nil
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

// tryCheck sets a worktree up and runs the check once, to learn whether it starts and passes.
func (w *worker) tryCheck(ctx context.Context, tip git.Commit, check string, timeout model.Duration) (*model.CheckResult, error) {
	defer w.doing("")
	failure, err := w.prepare(ctx, w.slot.Check, tip)
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, model.Errorf(model.Unavailable, "Set-up %s in a fresh worktree.\n$ %s\n%s", failure.Ending(), failure.Command, failure.Output).
			Then(`Fix the cause, give your own command with --setup, or skip set-up with --setup "". To let it write outside its worktree, give --allow-write.`)
	}
	result, err := w.check(ctx, tip, check, timeout)
	if verify.CannotStart(result) {
		return nil, cannotStart(result).Then("Install or commit what it runs, prepare the worktree with --setup, or give another --check.")
	}
	return result, err
}

func cannotStart(result *model.CheckResult) *model.Error {
	return model.Errorf(model.Unavailable, "The check cannot start in a worktree, which holds only committed files.\n$ %s\n%s", result.Command, result.Output)
}
