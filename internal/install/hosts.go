package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"

	"yomp/internal/plugin"
)

// host is what one host needs.
type host struct {
	name   string
	folder string // of the user's own settings
	parts  []part // nil if it has no settings at this place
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

func hosts(at place) []host { return []host{claude(at), codex(at), pi(at), dsh(at)} }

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
			{filepath.Join(folder, "skills", "yomp", "SKILL.md"), "the skill, which is also /yomp", skill},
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
			{filepath.Join(folder, "skills", "yomp", "SKILL.md"), "the skill, which is also $yomp", skill},
			{filepath.Join(folder, "config.toml"), "the MCP server", tomlServer{at.program}},
			{hooksPath, "the hooks", ours},
		},
		notes: func() []string {
			return append(missingTrust(filepath.Join(own, "config.toml"), at.project, hooksPath, ours), "Start Codex anew, and type: $yomp OBJECTIVE")
		},
	}
}

func pi(at place) host {
	own := cmp.Or(os.Getenv("PI_CODING_AGENT_DIR"), filepath.Join(at.home, ".pi", "agent"))
	folder, note := own, "Start Pi anew, and type: /yomp OBJECTIVE"
	if at.project != "" {
		folder, note = filepath.Join(at.project, ".pi"), "Start Pi anew, trust the project if it asks, and type: /yomp OBJECTIVE"
	}
	return host{
		name: "pi", folder: own,
		parts: pluginParts(filepath.Join(folder, "extensions", "yomp"), plugin.Pi, at.program),
		notes: func() []string { return []string{note} },
	}
}

func dsh(at place) host {
	own, _ := filepath.Abs(cmp.Or(os.Getenv("DSH_HOME"), filepath.Join(at.home, ".dsh")))
	h := host{name: "dsh", folder: own, notes: func() []string { return []string{"Start dsh anew, and type: /yomp OBJECTIVE"} }}
	if folder := filepath.Join(own, "yomp"); at.project == "" {
		h.parts = append(pluginParts(folder, plugin.DSH, at.program),
			part{filepath.Join(own, "cordis.patch.yml"), "the line that loads it", patch{filepath.Join(folder, plugin.DSH)}})
	}
	return h
}
