package codex

import (
	"path/filepath"
	"time"

	"yomp/internal/host"
)

// FindThread implements host.Archivist.
func (Host) FindThread(env []string, thread string) string {
	return host.LatestFile(sessionsFolder(env), "*/*/*/*", "-"+thread+".jsonl")
}

// PlaceThread implements host.Archivist.
func (Host) PlaceThread(env []string, thread string, now time.Time) string {
	return filepath.Join(sessionsFolder(env), now.Format("2006/01/02"), "rollout-"+now.Format("2006-01-02T15-04-05")+"-"+thread+".jsonl")
}

func sessionsFolder(env []string) string {
	return filepath.Join(host.ConfigFolder(env, "CODEX_HOME", ".codex"), "sessions")
}
