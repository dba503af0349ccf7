package claude

import (
	"os"
	"path/filepath"
	"strings"
)

// guarded are the names that the Linux sandbox keeps a command from making at the top of a worktree.
var guarded = []string{
	".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc", ".vscode", ".zprofile", ".zshrc",
}

// reserveGuardedNames gives the sandbox empty folders to protect, which git never
// sees. Over a name that is missing it mounts a device, on which pytest gives up.
func reserveGuardedNames(worktree string) (release func()) {
	var made []string
	for _, name := range guarded {
		if path := filepath.Join(worktree, name); os.Mkdir(path, 0o755) == nil {
			made = append(made, path)
		}
	}
	return func() {
		for _, path := range made {
			_ = os.Remove(path) // only if it is empty
		}
	}
}

// ignoreList names the mount points in .claude, which as folders would spoil Claude Code's settings.
const ignoreList = `# yomp keeps this file while Claude Code runs.
/.gitignore
/agents
/commands
/hooks
/launch.json
/loop.md
/output-styles
/routines
/scheduled_tasks.json
/settings.json
/settings.local.json
/skills
/workflows
!*/
`

// ignorePlaceholders hides them from the agent's searches, and from the commit
// that saves its work if the machine stops and nothing is cleared up.
func ignorePlaceholders(worktree string) (reveal func()) {
	own := filepath.Join(worktree, ".claude")
	list := filepath.Join(own, ".gitignore")
	_ = os.Mkdir(own, 0o755)
	if info, err := os.Lstat(own); err != nil || !info.IsDir() {
		return func() {} // a link could lead out of the worktree
	}
	if _, err := os.Lstat(list); os.IsNotExist(err) {
		_ = os.WriteFile(list, []byte(ignoreList), 0o644)
	}
	return func() {
		if text, _ := os.ReadFile(list); string(text) == ignoreList {
			_ = os.Remove(list)
		}
	}
}

// removePlaceholders clears up after the sandbox, which mounts over the names of
// settings files and leaves the mount points when it is killed. They are empty
// and read-only, as no file that git checks out is.
func removePlaceholders(worktree string) {
	own := filepath.Join(worktree, ".claude")
	folders := []string{worktree}
	if info, err := os.Lstat(own); err == nil && info.IsDir() {
		folders = append(folders, own)
		defer os.Remove(own) // only if it is empty
		_ = os.Remove(filepath.Join(own, ".cc-writes"))
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			hidden := folder == own || strings.HasPrefix(entry.Name(), ".")
			if info, err := entry.Info(); err == nil && hidden && info.Size() == 0 && info.Mode()&^0o444 == 0 {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
}
