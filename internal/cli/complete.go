package cli

import (
	"context"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"yomp/internal/app"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// offerCompletions lets the shell complete choices and ids.
func offerCompletions(cmd *cobra.Command, all, positional []*flag) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(positional) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeField(positional[len(args)].Field)(cmd, args, "")
	}
	for _, f := range all {
		if f.Go != reflect.TypeFor[op.File]() {
			_ = cmd.RegisterFlagCompletionFunc(f.Flag(), completeField(f.Field)) // fails only for an unknown flag
		}
	}
}

func completeField(field op.Field) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		choices := slices.Clone(field.Enum)
		offer := func(id, text string) {
			choices = append(choices, cobra.CompletionWithDesc(id, op.Escape(model.Clip(text, 60))))
		}
		project, err := app.Locate()
		if err != nil || choices != nil {
			return choices, cobra.ShellCompDirectiveNoFileComp
		}
		by := app.Caller()
		if goal := cmd.Flag("goal-id").Value.String(); goal != "" {
			by.GoalID = goal
		}
		// With no Goal to read there is simply nothing to offer.
		_ = project.DB.Read(context.Background(), func(tx *store.Tx) error {
			if field.Name == "goal_id" {
				for _, goal := range kernel.Goals(tx) {
					offer(goal.ID, goal.Objective)
				}
				return nil
			}
			b, err := kernel.Open(tx, by)
			switch {
			case err != nil:
			case field.Name == "gate_id":
				for _, gate := range b.Status().Gates {
					offer(gate.ID, gate.Question)
				}
			case field.Name == "todo_id" || field.Name == "by" || field.Words:
				for _, todo := range slices.Concat(b.List(model.Running, 50), b.List(model.Open, 50), b.List(model.Waiting, 50)) {
					offer(todo.ID, todo.Title)
				}
			}
			return err
		})
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}
