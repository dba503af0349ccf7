package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/confine"
)

// Home is a folder in which a host keeps its state, often beside the user's settings.
type Home struct {
	Path string
	// State begins the names of the entries that a launch may change. Nil means all.
	State []string
	// Loaded is what the user's later sessions would run or obey, with its empty
	// content. A folder's name ends in a slash.
	Loaded map[string]string
}

// prepare makes the folder, which the host could not do from inside its box, and
// lists what must stay as it is. Only what exists can be protected.
func (h Home) prepare() (protected []string) {
	_ = os.MkdirAll(h.Path, 0o700)
	for name, empty := range h.Loaded {
		path := filepath.Join(h.Path, name)
		if strings.HasSuffix(name, "/") {
			_ = os.Mkdir(path, 0o700)
		} else if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_, _ = file.WriteString(empty)
			_ = file.Close()
		}
	}
	entries, _ := os.ReadDir(h.Path)
	for _, entry := range entries {
		name := entry.Name()
		isState := slices.ContainsFunc(h.State, func(start string) bool { return strings.HasPrefix(name, start) })
		if h.State != nil && !isState && !strings.HasSuffix(name, ".lock") {
			protected = append(protected, filepath.Join(h.Path, name))
		}
	}
	return protected
}

// Boxed runs a host that has no sandbox of its own. It gives run the box to wrap
// the program in, and a Launch whose Tools work from inside it.
func Boxed(ctx context.Context, launch Launch, homes []Home, run func(Launch, confine.Box) Result) Result {
	relayed, stop, err := RelayTools(ctx, launch)
	if err != nil {
		return Result{Thread: launch.Thread, Failure: failed(NotStarted, "yomp's tools could not start: %v.", err)}
	}
	defer stop()
	return run(relayed, BoxFor(launch, homes...))
}

// BoxFor confines a whole host to its worktree, what the launch opens, and its own state.
func BoxFor(launch Launch, homes ...Home) confine.Box {
	box := confine.Box{Writable: slices.Clone(launch.Writable), Protected: slices.Clone(launch.Protected), Hidden: launch.Hidden}
	for _, home := range homes {
		box.Writable, box.Protected = append(box.Writable, home.Path), append(box.Protected, home.prepare()...)
	}
	if launch.ReadOnly {
		box.Protected = append(box.Protected, launch.Dir)
	} else {
		box.Writable = append(box.Writable, launch.Dir)
	}
	return box
}

// BoxedInfo completes the Info of a host that runs Boxed.
func BoxedInfo(info Info) Info {
	info.Sandbox, info.Confined = "none, so commands run with your rights", confine.Mechanism() != ""
	if info.Confined {
		info.Sandbox = fmt.Sprintf("yomp's, with %s: the agent can write only the worktree, caches, temporary files and its own threads and login, "+
			"and the network is open", confine.Mechanism())
	}
	return info
}
