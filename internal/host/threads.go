package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Archivist is a Host that keeps each thread in one file of JSON lines, and resumes a copy that has another id.
type Archivist interface {
	// FindThread is the file of a thread, or empty if there is none.
	FindThread(env []string, thread string) string
	// PlaceThread is where the host would find a new thread's file.
	PlaceThread(env []string, thread string, now time.Time) string
}

// LatestFile is the last to be written of the files that match a pattern and have an ending. It is never a link.
func LatestFile(dir, pattern, ending string) (latest string) {
	var written time.Time
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		if !strings.HasSuffix(name, ending) {
			continue
		}
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(written) {
			latest, written = path, info.ModTime()
		}
	}
	return latest
}
