package codex

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// share notes that a launch uses a folder that other launches may use too. The
// last to leave clears it up, since removing a mount point undoes the mount in
// every sandbox.
func share(folder string) (leave func()) {
	users := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	_, _ = users.TryRLock()
	return func() {
		_ = users.Unlock()
		if last, _ := users.TryLock(); last {
			removePlaceholders(folder)
			_ = users.Unlock()
		}
	}
}

// removePlaceholders clears up after the sandbox, which mounts over these names
// in each folder that it opens, and leaves the empty mount points when it is stopped.
func removePlaceholders(folder string) {
	for _, name := range []string{".agents", ".aws", ".codex", ".git"} {
		path := filepath.Join(folder, name)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Remove(path) // only if it is empty
		}
	}
}
