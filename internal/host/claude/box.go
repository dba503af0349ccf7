package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
)

// boxFor confines the whole of Claude Code, for when its own sandbox cannot work.
func boxFor(launch host.Launch, gitFolder string) *confine.Box {
	box := &confine.Box{Writable: slices.Concat(launch.Writable, ownFolders(launch.Env)), Protected: append(slices.Clip(launch.Protected), gitFolder)}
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
	for _, folder := range folders {
		_ = os.MkdirAll(folder, 0o700)
	}
	return folders
}

func configFolder(env []string) string { return host.ConfigFolder(env, "CLAUDE_CONFIG_DIR", ".claude") }
