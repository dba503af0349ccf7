package confine

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// rule decides for a real path and all below it, as far as the next rule.
type rule struct {
	path     string
	writable bool
}

// rules are in order, so that a folder comes before what it holds.
type rules []rule

// rules adds the places that every box may write, unless they are protected.
func (b Box) rules(common ...string) rules {
	protected, writable := resolved(slices.Concat(b.Protected, b.Hidden)), map[string]bool{}
	for _, path := range resolved(common) {
		if !slices.ContainsFunc(protected, func(folder string) bool { return holds(folder, path) }) {
			writable[path] = true
		}
	}
	for _, path := range resolved(b.Writable) {
		writable[path] = true
	}
	for _, path := range protected {
		writable[path] = false
	}
	var all rules
	for _, path := range slices.Sorted(maps.Keys(writable)) {
		if writable[path] != all.allow(path) { // or else it changes nothing
			all = append(all, rule{path, writable[path]})
		}
	}
	return all
}

// allow reports whether a real path may be written.
func (rs rules) allow(path string) bool {
	for _, r := range slices.Backward(rs) {
		if holds(r.path, path) {
			return r.writable
		}
	}
	return false
}

// holds reports whether path is the folder or lies below it.
func holds(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// resolved follows links. A path that cannot be followed is as good as missing,
// since the confined process has no more rights than this one.
func resolved(paths []string) (found []string) {
	for _, path := range absolute(paths) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			found = append(found, target)
		}
	}
	return found
}

// absolute drops empty paths, which would stand for the working folder.
func absolute(paths []string) (whole []string) {
	for _, path := range paths {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			whole = append(whole, full)
		}
	}
	return whole
}

func temporaryFolders() []string { return []string{os.TempDir(), "/tmp", "/var/tmp"} }
