package delegation

import (
	"io/fs"
	"maps"
	"os"
	"slices"

	"yomp/internal/guard"
)

// pins identifies what a job's check executes in its workspace. Its outputs are the worker's to write.
func (j job) pins() map[string]string {
	w := j.binding.Worker
	return guard.Digests(folder{os.DirFS(w.Workspace)}, guard.Policy{Checks: []string{j.check}, Unpinned: w.Outputs})
}

// changed names the first pin that is not as it was.
func changed(before, now map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != now[name] {
			return name
		}
	}
	return ""
}

// folder is a workspace as a guard.Tree.
type folder struct{ fs.FS }

// Paths implements guard.Tree.
func (f folder) Paths() (paths []string) {
	_ = fs.WalkDir(f, ".", func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // what cannot be read cannot be executed either
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", ".venv"}, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Read implements guard.Tree.
func (f folder) Read(path string) ([]byte, bool) {
	if info, err := fs.Stat(f, path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	content, err := fs.ReadFile(f, path)
	return content, err == nil
}
