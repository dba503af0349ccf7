package research

import "yomp/internal/op"

// Ops are the operations on packs and analyses. They are the owner's, since logs hold all that any agent saw.
func Ops() []op.Op {
	analysis := op.Task(op.Spec{
		Name: "research analyze", OwnerOnly: true, Talkative: true, Summary: "Have a model judge a pack's episodes, and write findings",
		Help:    "Every citation is verified, or the whole answer is refused. The same pack, model and language reuse the saved result.",
		Example: "yomp research analyze\nyomp research analyze p4x7 --host claude --language Chinese",
	}, analyze)
	analysis.After = catchUp
	return []op.Op{
		op.Task(op.Spec{
			Name: "research pack", OwnerOnly: true, Summary: "Freeze the Goal's Turns, or hosts' logs, with their hashes",
			Help: "It asks no model.", Example: "yomp research pack\nyomp research pack ~/.codex/sessions/2030/01/31",
		}, pack),
		analysis,
		op.Look(op.Spec{Name: "research status", OwnerOnly: true, Summary: "List the packs and analyses, or read one analysis", Example: "yomp research status\nyomp research status a8k2"}, status),
		op.Task(op.Spec{Name: "research cancel", OwnerOnly: true, Summary: "Stop an analysis, and keep its usage", Example: "yomp research cancel a8k2"}, cancel),
		op.Read(op.Spec{Name: "research source", OwnerOnly: true, Summary: "Open a citation at its lines, as they were frozen", Example: "yomp research source p4x7 s2:14-16 --around 3"}, source),
		op.Read(op.Spec{Name: "research compare", OwnerOnly: true, Summary: "Compare the usage of two packs of logs", Example: "yomp research compare p4x7 m2k5"}, compare),
		op.Read(op.Spec{Name: "research search", OwnerOnly: true, Summary: "Search the records, the analyses and the packs' originals", Example: `yomp research search "parser cache"`}, search),
		op.Look(op.Spec{
			Name: "research export", OwnerOnly: true, Summary: "Print all of that, word for word, as JSON or Markdown",
			Example: "yomp research export > research.json\nyomp research export --markdown > research.md",
		}, export),
	}
}
