package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// host is what one host needs.
type host struct {
	name   string
	folder string // of the user's own settings
	parts  []part
	notes  func() []string
}

// part is yomp's share of one file.
type part struct {
	path, holds string
	content
}

// content edits a file's text, in which "" stands for no file. Both edits are idempotent.
type content interface {
	add(text string) (string, error)
	remove(text string) (string, error)
}

func (h host) found() bool {
	_, noProgram := exec.LookPath(h.name)
	_, noFolder := os.Stat(h.folder)
	return noProgram == nil || noFolder == nil
}

func hosts(at place) []host { return []host{claude(at), codex(at)} }

func claude(at place) host {
	moved := os.Getenv("CLAUDE_CONFIG_DIR")
	own := cmp.Or(moved, filepath.Join(at.home, ".claude"))
	folder, servers := own, filepath.Join(cmp.Or(moved, at.home), ".claude.json")
	if at.project != "" {
		folder, servers = filepath.Join(at.project, ".claude"), filepath.Join(at.project, ".mcp.json")
	}
	return host{
		name: "claude", folder: own,
		parts: []part{
			{filepath.Join(folder, "skills", "yomp", "SKILL.md"), "the skill, which is also /yomp", skill{}},
			{servers, "the MCP server", jsonServer{at.program}},
			{filepath.Join(folder, "settings.json"), "the hooks", hooks{at.program, "claude"}},
		},
		notes: func() []string { return []string{"Start Claude Code anew, and type: /yomp OBJECTIVE"} },
	}
}

func codex(at place) host {
	own := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(at.home, ".codex"))
	folder := own
	if at.project != "" {
		folder = filepath.Join(at.project, ".codex")
	}
	hooksPath, ours := filepath.Join(folder, "hooks.json"), hooks{at.program, "codex"}
	return host{
		name: "codex", folder: own,
		parts: []part{
			{filepath.Join(folder, "skills", "yomp", "SKILL.md"), "the skill, which is also $yomp", skill{}},
			{filepath.Join(folder, "config.toml"), "the MCP server", tomlServer{at.program}},
			{hooksPath, "the hooks", ours},
		},
		notes: func() []string {
			return append(missingTrust(filepath.Join(own, "config.toml"), at.project, hooksPath, ours), "Start Codex anew, and type: $yomp OBJECTIVE")
		},
	}
}
