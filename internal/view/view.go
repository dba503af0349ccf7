// Package view answers the owner's questions about work, from the store, git and
// the logs together. It only reads.
package view

import (
	"yomp/internal/git"
	"yomp/internal/op"
)

// Ops are the views.
func Ops() []op.Op {
	return []op.Op{
		op.Look(op.Spec{
			Name: "overview", Summary: "Show where every Goal stands, and what it has done lately",
			Help:    "The state is needs_you, running, queued, watching, scheduled, idle, stopped or done.",
			Example: "yomp overview\nyomp overview --since 2030-01-31T18:00:00Z",
		}, overview),
		op.Look(op.Spec{
			Name: "results", Summary: "List the finished work, latest first, with its proof and files",
			Example: "yomp results\nyomp results --markdown > results.md\nyomp results --todo-id k3x9",
		}, results),
		op.Look(op.Spec{Name: "turn show", Summary: "Show one Turn: its outcome, check, cost and diff", Example: "yomp turn show 7hq2"}, showTurn),
		op.Look(op.Spec{
			Name: "turn log", Summary: "Show the latest output of a Turn that a runner launched",
			Help: "Logs stay on the machine that ran the Turn, and the oldest are deleted.", Example: "yomp turn log 7hq2\nyomp turn log 7hq2 --raw",
		}, turnLog),
	}
}

// longestPatch bounds the diff that a view carries.
const longestPatch = 200_000

// Diff is the change between two git trees.
type Diff struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Patch string `json:"patch"`
	Cut   bool   `json:"cut,omitempty"`
}

// diff is nil if either tree is unknown, or git no longer has it.
func diff(env op.Env, from, to string) *Diff {
	repo, inGit := git.Locate(env.Dir)
	if !inGit || from == "" || to == "" {
		return nil
	}
	patch, cut, err := repo.Excerpt(from, to, longestPatch)
	if err != nil {
		return nil
	}
	return &Diff{from, to, patch, cut}
}
