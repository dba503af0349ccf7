package app

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
)

// ID names a project by its store, alike from every subfolder and worktree.
func (p Project) ID() string {
	sum := sha256.Sum256([]byte(cmp.Or(p.DatabaseURL, p.StoreDir)))
	return hex.EncodeToString(sum[:4])
}

// Place is how to open the project again.
func (p Project) Place() Place { return Place{p.Dir, p.StoreDir, p.DatabaseURL} }

// Registry is the folder that lists a user's projects, a file each.
func Registry(stateDir string) string { return filepath.Join(stateDir, "projects") }

// Register lists the project for the dashboard, if it can. A database's URL is
// often a secret, so a project on PostgreSQL is not written down.
func (p Project) Register() {
	dir, at := Registry(p.StateDir), p.Place()
	if common := filepath.Dir(p.StoreDir); filepath.Base(common) == ".git" {
		at.Cwd = filepath.Dir(common) // a linked worktree may not last
	}
	if text, err := json.Marshal(at); err == nil && p.DatabaseURL == "" && p.StateDir != "" && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(dir, p.ID()+".json"), text, 0o600)
	}
}

// Registered lists the user's projects whose stores are still there.
func Registered(stateDir string) (places []Place) {
	dir := Registry(stateDir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var at Place
		if text, _ := os.ReadFile(filepath.Join(dir, entry.Name())); json.Unmarshal(text, &at) != nil {
			continue
		}
		if _, err := os.Stat(at.StoreDir); err == nil {
			places = append(places, at)
		}
	}
	return places
}
