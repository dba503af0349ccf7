package git

import (
	"os"
	"path/filepath"
	"strings"
)

// Locate finds the repository around a folder by reading files, since starting
// git would cost every command a millisecond or two.
func Locate(dir string) (Repo, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if gitDir := follow(filepath.Join(dir, ".git"), "gitdir:"); exists(filepath.Join(gitDir, "HEAD")) {
			repo := Repo{Root: dir, GitDir: gitDir, CommonDir: gitDir}
			if pointer := filepath.Join(gitDir, "commondir"); exists(pointer) {
				repo.CommonDir = follow(pointer, "")
			}
			return repo, true
		}
		if dir == filepath.Dir(dir) {
			return Repo{}, false
		}
	}
}

// follow resolves a file that holds a path. A folder stands for itself.
func follow(path, prefix string) string {
	if text, err := os.ReadFile(path); err == nil {
		target := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(text), prefix)))
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
