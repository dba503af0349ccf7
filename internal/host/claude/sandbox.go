package claude

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/proc"
)

// settings is laid over the user's own for one launch.
type settings struct {
	Permissions struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny"`
	} `json:"permissions"`
	Sandbox sandbox           `json:"sandbox"`
	Env     map[string]string `json:"env"`
}

type sandbox struct {
	Enabled           bool `json:"enabled"`
	FailIfUnavailable bool `json:"failIfUnavailable"`
	AllowUnsandboxed  bool `json:"allowUnsandboxedCommands"`
	Filesystem        struct {
		AllowWrite []string `json:"allowWrite,omitempty"`
		DenyWrite  []string `json:"denyWrite,omitempty"`
		DenyRead   []string `json:"denyRead,omitempty"`
	} `json:"filesystem"`
	Network struct {
		AllowedDomains    []string `json:"allowedDomains,omitempty"`
		AllowLocalBinding bool     `json:"allowLocalBinding,omitempty"`
	} `json:"network"`
}

// guard is what keeps the agent's commands in their worktree.
type guard int

const (
	unguarded guard = iota
	sandboxed       // by Claude Code itself
	boxed           // by yomp
)

// chooseGuard also says why Claude Code's own sandbox is not the choice.
func chooseGuard(ctx context.Context, env []string) (guard, error) {
	switch err := trySandbox(ctx, env); {
	case err == nil:
		return sandboxed, nil
	case confine.Mechanism() != "":
		return boxed, err
	default:
		return unguarded, err
	}
}

func settingsFor(launch host.Launch, g guard, gitFolder string) (s settings) {
	allow := []string{"mcp__yomp", "Read"}
	// These would leave the worktree or outlive the launch.
	deny := []string{"EnterWorktree", "CronCreate", "ScheduleWakeup", "RemoteTrigger"}
	// Its own tools for files work outside the sandbox.
	for _, folder := range launch.Hidden {
		deny = append(deny, "Read("+everythingIn(folder)+")")
	}
	if g == sandboxed {
		s.Sandbox = sandboxFor(launch, gitFolder)
		if gitFolder != "" {
			deny = append(deny, localRefusals(filepath.Dir(gitFolder))...)
		}
	}
	if launch.ReadOnly {
		deny = append(deny, "Edit", "Write", "NotebookEdit")
	}
	if launch.ReadOnly && g == unguarded {
		deny = append(deny, "Bash", "PowerShell", "Monitor") // nothing would keep a command from writing
	} else {
		allow = append(allow, "Bash", "PowerShell")
	}
	if launch.Network {
		allow = append(allow, "WebFetch", "WebSearch")
	}
	s.Permissions.Allow, s.Permissions.Deny = allow, deny
	// Every command starts at the top, or else the sandbox litters each folder that the agent enters.
	s.Env = map[string]string{"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"}
	return s
}

// everythingIn is a permission rule's pattern, as in .gitignore, where // is the root.
func everythingIn(folder string) string {
	if drive := filepath.VolumeName(folder); len(drive) == len("C:") {
		folder = "/" + strings.ToLower(drive[:1]) + folder[len(drive):]
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
	return "/" + literal.Replace(filepath.ToSlash(folder)) + "/**"
}

// commonGitFolder is empty outside a repository.
func commonGitFolder(ctx context.Context, launch host.Launch) string {
	out, _ := host.Ask(ctx, launch.Env, "git", "-C", launch.Dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return strings.TrimSpace(out)
}

func sandboxFor(launch host.Launch, gitFolder string) sandbox {
	s := sandbox{Enabled: true, FailIfUnavailable: true}
	s.Filesystem.AllowWrite, s.Filesystem.DenyRead = launch.Writable, launch.Hidden
	if launch.ReadOnly {
		s.Filesystem.DenyWrite = []string{launch.Dir}
	}
	// Left alone, the sandbox opens the whole git folder, with every branch and yomp's store.
	for _, path := range append(slices.Clip(launch.Protected), gitFolder) {
		// A refusal would also cover what is writable inside it, and leave a mount point if it is missing.
		inside := func(folder string) bool { return strings.HasPrefix(folder+"/", path+"/") }
		if _, err := os.Stat(path); err == nil && !inside(launch.Dir) && !slices.ContainsFunc(launch.Writable, inside) {
			s.Filesystem.DenyWrite = append(s.Filesystem.DenyWrite, path)
		}
	}
	if launch.Network {
		s.Network.AllowedDomains, s.Network.AllowLocalBinding = []string{"*"}, true
	}
	return s
}

// trySandbox says why Claude Code's sandbox cannot work here, if it cannot.
func trySandbox(ctx context.Context, env []string) error {
	if runtime.GOOS == "darwin" {
		return nil
	}
	if runtime.GOOS != "linux" {
		return errors.New("there is none for this system")
	}
	for _, needed := range []string{"bwrap", "socat"} {
		if _, err := proc.LookPath(needed, env); err != nil {
			return errors.New("it needs bubblewrap and socat installed")
		}
	}
	// Many containers have bwrap but forbid the namespaces that it needs. A trial
	// that is merely slow is no reason to run without a sandbox.
	_, err := host.Ask(ctx, env, "bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true")
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it cannot start here (%w)", err)
	}
	return nil
}
