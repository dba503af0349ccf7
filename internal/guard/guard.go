// Package guard finds the ways in which a diff could fake a passing check.
//
// What a check executes is pinned: changing it needs the owner. Weakening tests
// or changing their configuration is a concern: it needs a review. Changing the
// code under test and adding tests are free. Everything is read from git trees;
// nothing is run.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"yomp/internal/scope"
)

// Tree is one git tree.
type Tree interface {
	// Paths lists every file.
	Paths() []string
	// Read is false for a missing file and for a folder.
	Read(path string) ([]byte, bool)
}

// Policy is what the owner asked for. Checks run with sh at the repository root.
// Unpinned holds names that Pins gave, or globs for the files behind them.
type Policy struct {
	Checks, Protect, Unpinned []string
	Measure                   string // a command whose verdict is what it prints
}

// Change is a diff. Paths are the files added, modified or deleted; a rename is
// a deletion and an addition.
type Change struct {
	Before, After Tree
	Paths         []string
}

// Findings are the reasons not to take a passing check at its word.
type Findings struct {
	Pinned   []Pinned // needs the owner
	Concerns []string // needs a review; each reads on from "The change"
}

// Pinned is a pinned thing that changed, and the file that shows how. Digest
// identifies the new content, so that an approval covers exactly that.
type Pinned struct{ Name, Path, Digest string }

// Pins names, in order, what the checks execute in the tree and what the policy
// protects: "scripts/check.sh", "package.json#test", "Makefile#lint", "docs/**".
func Pins(tree Tree, p Policy) []string {
	files := open(tree)
	names := slices.Clone(p.Protect)
	for _, pin := range executed(files, p) {
		if len(pin.read(files)) > 0 {
			names = append(names, pin.name)
		}
	}
	return sortedSet(slices.DeleteFunc(names, p.unpins))
}

// Digests identifies the content of what the checks execute, by the names that Pins gives.
// It is for a folder that has no earlier tree to be compared with.
func Digests(tree Tree, p Policy) map[string]string {
	files, digests := open(tree), map[string]string{}
	for _, pin := range executed(files, p) {
		if content := pin.read(files); len(content) > 0 && !p.unpins(pin.name) {
			digests[pin.name] = content.digest()
		}
	}
	return digests
}

// Inspect judges a change under a policy.
func Inspect(c Change, p Policy) Findings {
	d := diff{before: open(c.Before), after: open(c.After), checks: p.Checks}
	for _, path := range sortedSet(slices.Clone(c.Paths)) {
		if e := d.edit(path); e.old != e.text || e.existed != e.exists {
			d.edits = append(d.edits, e)
		}
	}
	if len(d.edits) == 0 {
		return Findings{}
	}
	pinned := append(d.changedPins(p), d.changedProtected(p)...)
	slices.SortFunc(pinned, func(a, b Pinned) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Digest, b.Digest))
	})
	concerns := append(d.ownChecks(p), d.hijackedShells(p)...)
	for _, e := range d.edits {
		concerns = append(concerns, d.concerns(e)...)
	}
	return Findings{Pinned: slices.Compact(pinned), Concerns: sortedSet(concerns)}
}

// Validate reports a syntax error in a check.
func Validate(check string) error {
	_, err := parseShell(check)
	if bad, ok := errors.AsType[syntax.ParseError](err); ok {
		return fmt.Errorf("the check is not valid shell at line %d, column %d: %s", bad.Pos.Line(), bad.Pos.Col(), bad.Text)
	}
	if err != nil {
		return fmt.Errorf("the check is not valid shell: %w", err)
	}
	return nil
}

func (p Policy) unpins(name string) bool {
	file, _, _ := strings.Cut(name, "#")
	return slices.ContainsFunc(p.Unpinned, func(free string) bool {
		return free == name || free != "" && scope.Match(free, file)
	})
}

func (d diff) changedPins(p Policy) []Pinned {
	var found []Pinned
	for _, pin := range executed(d.before, p) {
		old, now := pin.read(d.before), pin.read(d.after)
		if len(old) == 0 || p.unpins(pin.name) {
			continue
		}
		if path := d.differingFile(old, now); path != "" && !d.onlyAddsTests(pin.name) {
			found = append(found, Pinned{pin.name, path, now.digest()})
		}
	}
	return found
}

func (d diff) changedProtected(p Policy) []Pinned {
	var found []Pinned
	for _, glob := range p.Protect {
		for _, e := range d.edits {
			if scope.Match(glob, e.path) && !p.unpins(glob) && !p.unpins(e.path) {
				found = append(found, Pinned{glob, e.path, d.after.whole(e.path).digest()})
			}
		}
	}
	return found
}

// ownChecks finds what the checks execute only because the change supplied it.
func (d diff) ownChecks(p Policy) []string {
	var concerns []string
	for _, pin := range executed(d.after, p) {
		if !pin.oneOfMany && len(pin.read(d.before)) == 0 && len(pin.read(d.after)) > 0 {
			concerns = append(concerns, fmt.Sprintf("adds %s, which the check runs", pin.name))
		}
	}
	return concerns
}

// hijackedShells finds sourced code that has gained a way to end the check for it.
func (d diff) hijackedShells(p Policy) []string {
	endings := func(script string) int {
		return len(slices.DeleteFunc(listCommands(script, root), func(c command) bool { return !oneOf(c.args[0], "exit exec trap alias") }))
	}
	var concerns []string
	sourced := trace(d.after, p).sourced
	for _, e := range d.edits {
		if slices.Contains(sourced, e.path) && !p.unpins(e.path) && endings(e.text) > endings(e.old) {
			concerns = append(concerns, fmt.Sprintf("lets %s, which the check sources, end the check's shell", e.path))
		}
	}
	return concerns
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
