package codex

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"yomp/internal/host"
)

var wildcards = regexp.MustCompile(`[][*?]`)

// sandbox gives the flags that confine a launch. Only a permission profile can refuse
// a read, and --sandbox would switch it off. It matters with the network closed too,
// since what an agent has read it can hand to a check.
func sandbox(launch host.Launch) []string {
	mode, base := "workspace-write", ":workspace"
	if launch.ReadOnly {
		mode, base, launch.Network, launch.Writable = "read-only", ":read-only", false, nil
	}
	var refused []string
	if runtime.GOOS != "windows" { // where a sandbox that cannot refuse reads would not start
		for _, folder := range launch.Hidden {
			if wildcards.MatchString(folder) { // Codex then takes it for a pattern, which only files match
				folder = wildcards.ReplaceAllString(folder, "?") + "/*"
			}
			refused = append(refused, toml(folder)+`="deny"`)
		}
	}
	args := []string{
		// A Codex that knows no profiles must not fall back on the user's own mode.
		"-c", "sandbox_mode=" + toml(mode), "-c", "sandbox_workspace_write.network_access=" + toml(launch.Network),
		"-c", `default_permissions="yomp"`,
		"-c", fmt.Sprintf("permissions.yomp={extends=%q,network={enabled=%t},filesystem={%s}}", base, launch.Network, strings.Join(refused, ",")),
	}
	for _, folder := range launch.Writable {
		args = append(args, "--add-dir", folder)
	}
	return args
}
