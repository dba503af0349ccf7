package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
)

// The entries of Claude Code's configuration folder: those that a launch writes,
// and those that every session loads.
var (
	stateFolders  = []string{"debug", "file-history", "plans", "projects", "session-env", "sessions", "shell-snapshots", "tasks", "todos"}
	loadedFolders = []string{"agents", "commands", "hooks", "output-styles", "plugins", "routines", "rules", "skills", "workflows"}
	loadedFiles   = map[string]string{"CLAUDE.md": "", "settings.json": "{}\n", "settings.local.json": "{}\n"}
)

// boxFor confines the whole of Claude Code, for when its own sandbox cannot work.
func boxFor(launch host.Launch, gitFolder string) *confine.Box {
	box := &confine.Box{
		Writable:  slices.Concat(launch.Writable, ownFolders(launch.Env)),
		Protected: slices.Concat(launch.Protected, []string{gitFolder}, customisations(configFolder(launch.Env))),
	}
	if launch.ReadOnly {
		box.Protected = append(box.Protected, launch.Dir)
	} else {
		box.Writable = append(box.Writable, launch.Dir)
	}
	return box
}

// ownFolders hold Claude Code's threads, login and logs. They are made here,
// since it could not make them from inside the box.
func ownFolders(env []string) []string {
	caches := host.ConfigFolder(env, "XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(cmp.Or(proc.Getenv(env, "HOME"), os.Getenv("HOME")), "Library", "Caches")
	}
	folders := []string{configFolder(env), filepath.Join(caches, "claude-cli-nodejs")}
	for _, name := range stateFolders {
		folders = append(folders, filepath.Join(configFolder(env), name))
	}
	for _, folder := range folders {
		_ = os.MkdirAll(folder, 0o700)
	}
	return folders
}

// customisations are all of the configuration folder but Claude Code's own state,
// since a hook may name any file there. Only what exists can be protected, so
// what the user's later sessions would load is made first, empty.
func customisations(config string) (paths []string) {
	for _, name := range loadedFolders {
		_ = os.Mkdir(filepath.Join(config, name), 0o700)
	}
	for name, empty := range loadedFiles {
		if file, err := os.OpenFile(filepath.Join(config, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_, _ = file.WriteString(empty)
			_ = file.Close()
		}
	}
	entries, _ := os.ReadDir(config)
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(stateFolders, name) && !partOfLogin(name) {
			paths = append(paths, filepath.Join(config, name))
		}
	}
	return paths
}

// partOfLogin names what Claude Code writes when it renews its tokens.
func partOfLogin(name string) bool {
	return strings.HasPrefix(name, ".credentials.json") || strings.Contains(name, ".lock")
}

func configFolder(env []string) string { return host.ConfigFolder(env, "CLAUDE_CONFIG_DIR", ".claude") }
