package verify

import (
	"regexp"
	"slices"
	"sync"

	"yomp/internal/git"
	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/scope"
)

// Findings are what a diff shows, whatever its checks say.
type Findings struct {
	Pinned    []string // changed without the owner's approval
	Covers    []string // what approving that would let through
	Diff      string   // of the pinned files
	Concerns  []string
	Strays    []string // changed files outside the Todo's write scopes
	Conflicts []string // files that still hold the markers of a merge
}

// longestDiff bounds what a Gate or a brief carries.
const longestDiff = 60_000

var marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^>{7} [0-9a-f]{40,64}\b`) })

// Inspect compares two trees under a Todo's terms.
func Inspect(repo git.Repo, before, after string, terms kernel.Terms) (found Findings, err error) {
	paths, err := repo.Changed(before, after)
	if len(paths) == 0 {
		return found, err
	}
	reader := repo.Reader()
	defer reader.Close()
	change := guard.Change{Before: reader.Tree(before), After: reader.Tree(after), Paths: paths}
	guarded := guard.Inspect(change, terms.Policy)
	found.Concerns = guarded.Concerns

	var files []string
	for _, pin := range guarded.Pinned {
		if content := pin.Name + " " + pin.Path + " " + pin.Digest; !slices.Contains(terms.Approved, content) {
			found.Pinned, found.Covers, files = append(found.Pinned, pin.Name), append(found.Covers, content), append(files, pin.Path)
		}
	}
	if found.Pinned = slices.Compact(found.Pinned); len(files) > 0 {
		if found.Diff, err = Diff(repo, before, after, files[:min(len(files), 200)]...); err != nil {
			return found, err
		}
	}

	for _, path := range paths {
		if now, _ := change.After.Read(path); marker().Match(now) {
			if old, _ := change.Before.Read(path); !marker().Match(old) {
				found.Conflicts = append(found.Conflicts, path)
			}
		}
		if scopes := terms.Todo.WriteScopes; len(scopes) > 0 && !slices.ContainsFunc(scopes, func(glob string) bool { return scope.Match(glob, path) }) {
			found.Strays = append(found.Strays, path)
		}
	}
	return found, reader.Close()
}

// Diff is a patch short enough to read, which says how to see the rest.
func Diff(repo git.Repo, before, after string, paths ...string) (string, error) {
	patch, err := repo.Diff(before, after, paths...)
	if short := model.Shorten(patch, longestDiff); short != patch {
		return short + "\nThe diff is cut here. For all of it: git diff " + before + " " + after, err
	}
	return patch, err
}
