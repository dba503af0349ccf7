package usage

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/model"
)

// Files lists the logs that Scan would read, in its order.
func Files(paths []string) ([]string, error) {
	logs, _, err := find(paths)
	names := make([]string, len(logs))
	for i, log := range logs {
		names[i] = log.path
	}
	return names, err
}

// Folders are where the hosts keep their logs, whether or not they exist.
func Folders() (folders []string) {
	home, _ := os.UserHomeDir()
	add := func(variable, usual string, names ...string) {
		if moved := os.Getenv(variable); moved != "" || home != "" {
			for _, name := range names {
				folders = append(folders, filepath.Join(cmp.Or(moved, filepath.Join(home, usual)), name))
			}
		}
	}
	add("CODEX_HOME", ".codex", "sessions", "archived_sessions")
	add("CLAUDE_CONFIG_DIR", ".claude", "projects")
	add("PI_CODING_AGENT_DIR", ".pi/agent", "sessions")
	return folders
}

// find gives the logs in paths, oldest first so that a parent comes before its fork, and counts the other files.
func find(paths []string) (logs []*logFile, others int, err error) {
	w := walker{seen: map[string]bool{}}
	for _, path := range paths {
		if err := w.add(path); err != nil {
			return nil, 0, unreadable(err)
		}
	}
	if len(paths) == 0 {
		for _, folder := range Folders() {
			if err := w.add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, 0, unreadable(err)
			}
		}
	}
	if err := recogniseAll(w.files); err != nil {
		return nil, 0, unreadable(err)
	}
	var stray *logFile
	for _, file := range w.files {
		if file.host != "" {
			logs = append(logs, file)
		} else if file.named && file.size > 0 {
			stray = cmp.Or(stray, file)
		}
	}
	if len(logs) == 0 && stray != nil {
		return nil, 0, model.Errorf(model.Invalid, "%s is not a Codex rollout, nor a transcript of Claude Code or Pi.", stray.path).
			Then("Give a log that the host itself keeps, uncompressed, and not what it printed. `yomp usage` finds them by itself.")
	}
	slices.SortFunc(logs, func(a, b *logFile) int { return cmp.Or(cmp.Compare(a.began, b.began), cmp.Compare(a.path, b.path)) })
	return logs, len(w.files) - len(logs), nil
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return model.Errorf(model.Invalid, "Cannot read the logs: %v.", err).Then("Give files or folders that exist, or none for the hosts' own folders.")
	}
	return model.Errorf(model.Failed, "Cannot read the logs: %v.", err).Then("Give plain files and folders that you may read.")
}

// walker gathers files, each once.
type walker struct {
	files []*logFile
	seen  map[string]bool // by real path
}

func (w *walker) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: path, Err: errors.New("not a plain file")}
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil || w.seen[resolved] {
		return err
	}
	if info.IsDir() {
		return w.folder(path, resolved)
	}
	w.seen[resolved] = true
	w.files = append(w.files, &logFile{path: path, named: true})
	// Claude Code keeps a thread's subagents and compactions beside its transcript.
	beside := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	if info, err := os.Stat(beside); err == nil && info.IsDir() {
		return w.add(beside)
	}
	return nil
}

func (w *walker) folder(path, resolved string) error {
	w.seen[resolved] = true
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		inner, target := filepath.Join(path, entry.Name()), filepath.Join(resolved, entry.Name())
		switch {
		case err != nil || w.seen[target]:
		case entry.IsDir():
			err = w.folder(inner, target)
		case entry.Type().IsRegular():
			w.seen[target] = true
			w.files = append(w.files, &logFile{path: inner})
		default:
			if info, broken := os.Stat(inner); broken == nil && (info.IsDir() || info.Mode().IsRegular()) {
				err = w.add(inner)
			}
		}
	}
	return err
}
