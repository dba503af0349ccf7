package acp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"yomp/internal/host"
)

var (
	gemini   = regexp.MustCompile(`(^|[\s/'"])gemini(-cli)?($|[\s@'"])`)
	openCode = regexp.MustCompile(`(^|[\s/'"])opencode(-ai)?($|[\s@'"])`)
)

// needs gives the folders and the environment of the agent that a line starts,
// which the protocol cannot tell.
func needs(line string, env []string) (homes []host.Home, _ []string) {
	if env == nil {
		env = os.Environ()
	}
	switch {
	case openCode.MatchString(line):
		for variable, usual := range map[string]string{"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CACHE_HOME": ".cache"} {
			homes = append(homes, host.Home{Path: filepath.Join(host.ConfigFolder(env, variable, usual), "opencode")})
		}
	case gemini.MatchString(line):
		homes = append(homes, host.Home{
			Path:  filepath.Join(host.ConfigFolder(env, "GEMINI_CLI_HOME", ""), ".gemini"),
			State: []string{"tmp", "history", "projects.json", "installation_id", "oauth_creds.json", "google_accounts.json"},
			Loaded: map[string]string{
				"agents/": "", "commands/": "", "extensions/": "", "policies/": "", "skills/": "", "tmp/": "", "history/": "",
				"settings.json": "{}\n", "trustedFolders.json": "{}\n", "GEMINI.md": "",
			},
		})
		// It starts no MCP server in a folder that it does not trust. The user's own value comes later, and wins.
		env = slices.Concat([]string{"GEMINI_CLI_TRUST_WORKSPACE=true"}, env)
	}
	return homes, env
}
