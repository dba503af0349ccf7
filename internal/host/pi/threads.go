package pi

import (
	"path/filepath"
	"time"

	"yomp/internal/host"
)

// FindThread implements host.Archivist.
func (Host) FindThread(env []string, thread string) string {
	return host.LatestFile(home(env).Path, "sessions/*/*", "_"+thread+".jsonl")
}

// PlaceThread implements host.Archivist.
func (Host) PlaceThread(env []string, thread string, now time.Time) string {
	return filepath.Join(home(env).Path, "sessions", "yomp", now.UTC().Format("2006-01-02T15-04-05-000Z")+"_"+thread+".jsonl")
}
