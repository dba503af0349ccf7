package claude

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyPlaceholdersAreRemoved(t *testing.T) {
	worktree := t.TempDir()
	if err := os.Mkdir(filepath.Join(worktree, ".claude"), 0o755); err != nil {
		t.Fatal(err)
	}
	files := map[string]struct {
		text string
		mode os.FileMode
		kept bool
	}{
		".bashrc":               {"", 0o444, false},
		".claude/hooks":         {"", 0o444, false},
		".claude/settings.json": {"{}", 0o644, true},
		".gitmodules":           {"", 0o644, true},
		".mcp.json":             {"{}", 0o444, true},
		"stamp":                 {"", 0o444, true},
	}
	for name, file := range files {
		if err := os.WriteFile(filepath.Join(worktree, name), []byte(file.text), file.mode); err != nil {
			t.Fatal(err)
		}
	}
	removePlaceholders(worktree)
	for name, file := range files {
		if _, err := os.Stat(filepath.Join(worktree, name)); (err == nil) != file.kept {
			t.Errorf("%s: kept is %v", name, err == nil)
		}
	}
}
