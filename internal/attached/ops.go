// Package attached serves agents that run themselves: they take a Turn with next
// and end it with done, and yomp checks the work in the caller's own files.
package attached

import (
	"yomp/internal/op"
)

// Ops are the operations that may run a check.
func Ops() []op.Op {
	return []op.Op{
		Next(Stranger),
		op.Task(op.Spec{
			Name: "done", Tool: true, Summary: "End a Turn; yomp runs the check itself",
			Help: "If the check fails, the Turn stays open. Repeating done returns the first receipt. " +
				"In a Turn that a runner launched, it only records your report. A dry run does not run the check.",
			Example: "yomp done --turn-id 7hq2 --note \"Streams rows now\"\nyomp done --turn-id 7hq2 --outcome progress --note \"Parser done; writer is next\"",
		}, done),
		op.Task(op.Spec{
			Name: "todo close", OwnerOnly: true, Summary: "Mark a Todo done by hand",
			Help:    "Its check must still pass, in your own files. Its proof is claimed.",
			Example: `yomp todo close k3x9 --note "Did it myself"`,
		}, closeTodo),
	}
}

// Next is the operation next, for one thread.
func Next(thread Thread) op.Op {
	return op.Task(op.Spec{
		Name: "next", Tool: true, Summary: "Take the next Todo: decide, lease and get the brief",
		Help: "Asked again, it returns the same open Turn. With nothing to do, the action is ask, wait or stop, and the reason says what ends that. " +
			"The first time a Todo is taken, the owner's check for it runs, to learn whether it fails before the work.",
		Example: "yomp next --agent-id ada --format json",
	}, thread.next)
}
