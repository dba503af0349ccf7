package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
)

// The entries of Claude Code's configuration folder: those that a launch writes,
// and those that every session loads.
var (
	stateFolders = []string{"debug", "file-history", "plans", "projects", "session-env", "sessions", "shell-snapshots", "tasks", "todos"}
	loaded       = map[string]string{
		"CLAUDE.md": "", "settings.json": "{}\n", "settings.local.json": "{}\n",
		"agents/": "", "commands/": "", "hooks/": "", "output-styles/": "", "plugins/": "", "routines/": "", "rules/": "", "skills/": "", "workflows/": "",
	}
)

// boxFor confines the whole of Claude Code, for when its own sandbox cannot work.
// All but its state and login is protected, since a hook may name any file in its folder.
func boxFor(launch host.Launch, gitFolder string) *confine.Box {
	config, caches := configFolder(launch.Env), host.ConfigFolder(launch.Env, "XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(cmp.Or(proc.Getenv(launch.Env, "HOME"), os.Getenv("HOME")), "Library", "Caches")
	}
	homes := []host.Home{
		{Path: config, State: append([]string{".credentials.json"}, stateFolders...), Loaded: loaded},
		{Path: filepath.Join(caches, "claude-cli-nodejs")},
	}
	for _, name := range stateFolders {
		homes = append(homes, host.Home{Path: filepath.Join(config, name)})
	}
	box := host.BoxFor(launch, homes...)
	box.Protected = append(box.Protected, gitFolder)
	return &box
}

func configFolder(env []string) string { return host.ConfigFolder(env, "CLAUDE_CONFIG_DIR", ".claude") }
