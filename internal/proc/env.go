package proc

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// MarkVariable holds a process's marks, separated by spaces. A program that
// filters its children's environment should be told to pass it on.
const MarkVariable = "YOMP_MARK"

// Getenv reads a variable from env as a program started with it would: the last
// entry wins, and nil means this process's environment.
func Getenv(env []string, name string) string {
	if env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// LookPath finds a program on the PATH of env. It skips relative entries, which
// would let a worktree supply the program.
func LookPath(program string, env []string) (string, error) {
	if hasFolder(program) {
		return exec.LookPath(program)
	}
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

func hasFolder(program string) bool { return filepath.Base(program) != program }

// Marked adds mark to env. Outer marks stay, so that a yomp which started this
// one can still find the whole tree.
func Marked(env []string, mark string) []string {
	marks := strings.Fields(os.Getenv(MarkVariable) + " " + Getenv(env, MarkVariable) + " " + url.QueryEscape(mark))
	slices.Sort(marks)
	return append(slices.Clip(env), MarkVariable+"="+strings.Join(slices.Compact(marks), " "))
}

// Without is env less the named variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
