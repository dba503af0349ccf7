// Package ledger says where tokens went, from the hosts' own logs and the Turns that those lead to.
package ledger

import (
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/usage"
)

// Ops is the one operation.
func Ops() []op.Op {
	return []op.Op{op.Look(op.Spec{
		Name: "usage", Summary: "Add up the tokens in the hosts' own logs, or compare two runs",
		Help: "It reads the logs of Codex, Claude Code and Pi, as files or folders, by default where the hosts keep them. " +
			"It needs no store. With one, it traces requests to Goals and Turns, and --goal-id counts only that Goal's.",
		Example: "yomp usage\nyomp usage --by day,thread --limit 30\nyomp usage new-logs --against old-logs\nyomp usage --goal-id port --against-goal port-2",
	}, read)}
}

type input struct {
	Paths       []string `json:"path" arg:"PATH..." help:"logs, folders of them, or one saved JSON result"`
	Against     []string `json:"against" rest:"true" help:"the other run: this path and all that follow it"`
	AgainstGoal string   `json:"against_goal" help:"compare with this Goal, in the same logs unless --against gives others"`
	By          []string `json:"by" enum:"day,model,thread,goal,turn" help:"the tables that text shows: day, model, thread, goal or turn (default all)"`
	Limit       *int64   `json:"limit" help:"the rows that text shows of each table (default 10)"`
}

// Report is what some logs add up to, and for which Goals and Turns.
type Report struct {
	usage.Summary
	ControlShare *float64          `json:"control_share"`
	GoalID       string            `json:"goal_id,omitempty"` // if only its requests are counted
	Goals        []usage.Group     `json:"goals"`             // the costliest first, as are Turns
	Turns        []Turn            `json:"turns"`
	Unlinked     usage.Sum         `json:"unlinked"` // what leads to no Turn in this store
	Comparison   *usage.Comparison `json:"comparison,omitempty"`

	// For text alone.
	By      []string `json:"-"`
	Limit   int      `json:"-"`
	Against *Report  `json:"-"`
}

func read(call *op.Call, in input) (Report, error) {
	if call.Remote && !call.By.IsOwner() {
		return Report{}, model.Errorf(model.OwnerOnly, "Only the owner may run usage through a server, since it reads any path.").
			Then("Run `yomp usage` in a shell.")
	}
	if in.Limit != nil && *in.Limit < 1 {
		return Report{}, model.Errorf(model.Invalid, "A table cannot have %d rows.", *in.Limit).Then("Give a limit of 1 or more.")
	}
	logs, err := open(call, in.Paths)
	if err != nil {
		return Report{}, err
	}
	report, err := logs.report(call, call.By.GoalID)
	report.By, report.Limit = in.By, op.Size(in.Limit, 10)
	if err != nil || len(in.Against) == 0 && in.AgainstGoal == "" {
		return report, err
	}
	if len(in.Against) > 0 {
		if logs, err = open(call, in.Against); err != nil {
			return Report{}, err
		}
	}
	against, err := logs.report(call, in.AgainstGoal)
	report.Against, report.Comparison = &against, new(usage.Compare(&report.Summary, &against.Summary))
	return report, err
}

// source is one side of a comparison: logs, or else a result that was saved.
type source struct {
	book  *usage.Book
	saved *Report
}

func open(call *op.Call, paths []string) (s source, err error) {
	for i, path := range paths {
		if call.Remote {
			paths[i] = call.Absolute(path)
		}
	}
	for _, path := range paths {
		if s.saved, err = readSaved(path); s.saved != nil && len(paths) > 1 {
			err = model.Errorf(model.Invalid, "%s is a saved result, which may overlap with the other paths.", path).Then("Give it alone, or after --against.")
		}
		if err != nil || s.saved != nil {
			return s, err
		}
	}
	s.book, err = usage.Load(call.Context, paths)
	return s, err
}

func (s source) report(call *op.Call, goalID string) (report Report, err error) {
	if s.saved == nil {
		report, err = trace(call, s.book, goalID)
	} else if report = *s.saved; goalID != "" && goalID != report.GoalID {
		err = model.Errorf(model.Invalid, "A saved result cannot be narrowed to Goal %s.", goalID).Then("Give the logs themselves, or name no Goal.")
	}
	report.ControlShare = report.Control.Share()
	return report, err
}
