package claude

import (
	"path/filepath"
	"time"

	"yomp/internal/host"
)

// FindThread implements host.Archivist.
func (Host) FindThread(env []string, thread string) string {
	return host.LatestFile(configFolder(env), "projects/*/*", "/"+thread+".jsonl")
}

// PlaceThread implements host.Archivist. Claude Code looks for an id in every project.
func (Host) PlaceThread(env []string, thread string, _ time.Time) string {
	return filepath.Join(configFolder(env), "projects", "yomp-forks", thread+".jsonl")
}
