package explore

import (
	"slices"

	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Ops are the operations on the record.
func Ops() []op.Op {
	return []op.Op{
		op.Write(op.Spec{
			Name: "explore add", Tool: true, Summary: "Record a question, hypothesis, experiment or finding",
			Example: "yomp explore add hypothesis \"Parsing dominates the import\"\nyomp explore add finding \"Parsing is 71% of it\" --status confirmed --supports h4x2 --evidence cpu.prof",
		}, add),
		op.Write(op.Spec{
			Name: "explore update", Tool: true, Summary: "Write a new version of a record",
			Help: "What is left out stays, and evidence and links are added. Every version is kept.", Example: "yomp explore update h4x2 --status confirmed",
		}, update),
		op.Read(op.Spec{Name: "explore list", Summary: "List the records, latest first", Example: "yomp explore list --kind finding --status refuted"}, list),
		op.Read(op.Spec{Name: "explore show", Summary: "Read a record, with its links and earlier versions", Example: "yomp explore show h4x2"}, show),
		op.Read(op.Spec{Name: "explore compare", Summary: "Show what changed between two versions of a record", Example: "yomp explore compare h4x2 --from 1 --to 3"}, compare),
		op.Read(op.Spec{Name: "explore search", Tool: true, Summary: "Find records by their words", Example: `yomp explore search "parser cache"`}, search),
		op.Read(op.Spec{Name: "explore graph", Summary: "Print the records and their links, as Mermaid or JSON", Example: "yomp explore graph > graph.mmd"}, graph),
	}
}

// Mode is the Goal's own, or else the machine's as it is now. A machine's file that cannot be read holds no brief up.
func Mode(goal *model.Goal) string {
	settings, _ := config.Resolve(goal.Config, model.Config{})
	return *settings.Explore
}

// InUse reports whether the mode is on for the machine, or for any Goal.
func InUse(tx *store.Tx) bool {
	overrides := func(goal *model.Goal) bool { return goal.Config.Explore != nil && *goal.Config.Explore != Off }
	return Mode(new(model.Goal)) != Off || slices.ContainsFunc(kernel.Latest(tx, "", 100), overrides)
}
