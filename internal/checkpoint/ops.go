// Package checkpoint freezes a settled Goal into a folder, verifies that, and starts new Goals from it.
package checkpoint

import "yomp/internal/op"

// Ops are the operations on checkpoints.
func Ops() []op.Op {
	return []op.Op{
		op.Task(op.Spec{
			Name: "checkpoint capture", OwnerOnly: true, Summary: "Freeze a settled Goal into a new folder",
			Help: "It holds the Todos, the direction, Explore, the commit with its history, unlanded work, declared files and the host's threads, under a hashed manifest. " +
				"What looks like a credential is redacted from text, and refused in a file.",
			Example: "yomp checkpoint capture ../before-rewrite\nyomp checkpoint capture ../baseline --file results --file data/sample.csv",
		}, capture),
		op.Look(op.Spec{
			Name: "checkpoint verify", Summary: "Check that a checkpoint is as it was captured",
			Help:    "A changed, missing or extra file fails it. Only --expected-sha256 also shows that nobody has made a new manifest to match.",
			Example: "yomp checkpoint verify --root ../baseline\nyomp checkpoint verify --root ../baseline --expected-sha256 DIGEST",
		}, verify),
		op.Task(op.Spec{
			Name: "checkpoint fork", OwnerOnly: true, Summary: "Start a new Goal from a checkpoint",
			Help: "It verifies first. The Goal, which --goal-id names, gets its own branch and copies of the threads. " +
				"No lease, approval, binding, schedule, monitor or limit comes with it, and nothing launches.",
			Example: "yomp checkpoint fork --root ../baseline\nyomp checkpoint fork --root ../baseline --goal-id second-try --model opus --max-turns 20",
		}, fork),
	}
}
