// Package service keeps `yomp serve` running under the user's own service manager.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"yomp/internal/model"
	"yomp/internal/proc"
)

const (
	// mark is how yomp knows its own file.
	mark = "Written by yomp service install"
	// stopSeconds is how long serve may take to stop its agents and commit their work.
	stopSeconds = 120
)

// manager is systemd or launchd.
type manager interface {
	file() string
	define(job) string
	// reach fails where the user has no such manager.
	reach(context.Context) error
	// start loads the file and starts the service, now and at each login.
	start(context.Context) error
	// stop returns once serve has ended.
	stop(context.Context) error
	// remove takes the stopped service's file away.
	remove(context.Context) error
	// log is the command that shows serve's messages.
	log() string
	// notes say what else the user should know.
	notes(context.Context) []string
}

// Report is what Install or Uninstall did.
type Report struct {
	File   string   `json:"file"`
	Change string   `json:"change"` // created, updated, unchanged, removed or absent
	Port   int64    `json:"port,omitempty"`
	Log    string   `json:"log,omitempty"` // a command
	Notes  []string `json:"notes,omitempty"`
}

// Install writes the service's file, starts serve anew and waits until it listens.
func Install(ctx context.Context, stateDir string, port int64) (Report, error) {
	j, err := newJob(port)
	if err != nil {
		return Report{}, err
	}
	m, old, err := find(stateDir)
	if err == nil {
		err = m.reach(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	// A service that works is not stopped for a port that it could not have.
	if !strings.Contains(old, j.heading()) {
		err = vacant(port)
	}
	if err == nil && old != "" {
		if err = m.stop(ctx); err == nil {
			err = vacant(port)
		}
	}
	if err != nil {
		return Report{}, err
	}

	report, text := Report{File: m.file(), Change: "updated", Port: port, Log: m.log()}, m.define(j)
	switch old {
	case "":
		report.Change = "created"
	case text:
		report.Change = "unchanged"
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.file()), 0o700), os.WriteFile(m.file(), []byte(text), 0o644)); err != nil {
		return Report{}, model.Errorf(model.Unavailable, "Cannot write the service's file: %v.", err).Then("Make %s a folder that you can write.", filepath.Dir(m.file()))
	}
	if err := m.start(ctx); err != nil {
		return Report{}, err
	}
	if !awaitListener(ctx, port) {
		return Report{}, model.Errorf(model.Failed, "The service is installed in %s, but does not listen on port %d.", m.file(), port).
			Then("Its log says why: %s", m.log())
	}
	report.Notes = append(m.notes(ctx), leftBehind(os.Environ())...)
	return report, nil
}

// Uninstall stops the service and removes its file.
func Uninstall(ctx context.Context, stateDir string) (Report, error) {
	m, old, err := find(stateDir)
	if err != nil {
		return Report{}, err
	}
	if old == "" {
		return Report{File: m.file(), Change: "absent"}, nil
	}
	for _, step := range []func(context.Context) error{m.reach, m.stop, m.remove} {
		if err := step(ctx); err != nil {
			return Report{}, err
		}
	}
	return Report{File: m.file(), Change: "removed"}, nil
}

// find gives this system's manager, and the text of yomp's file if there is one.
func find(stateDir string) (m manager, text string, err error) {
	home, err := os.UserHomeDir()
	switch {
	case runtime.GOOS != "linux" && runtime.GOOS != "darwin":
		return nil, "", model.Errorf(model.Unavailable, "yomp installs a service only under systemd or launchd, and %s has neither.", runtime.GOOS).
			Then("Start yomp serve at login yourself: on Windows, with a task in Task Scheduler.")
	case err != nil || !filepath.IsAbs(home):
		return nil, "", model.Errorf(model.Unavailable, "There is no place for the service, since there is no home folder.").Then("Set HOME.")
	case runtime.GOOS == "darwin":
		m = launchd{home, stateDir}
	default:
		m = systemd{home}
	}
	if _, err := os.Lstat(m.file()); errors.Is(err, fs.ErrNotExist) {
		return m, "", nil
	}
	content, err := os.ReadFile(m.file())
	if err != nil {
		return nil, "", model.Errorf(model.Unavailable, "Cannot read the service's file: %v.", err).Then("Repair or remove it.")
	}
	if !strings.Contains(string(content), mark) {
		return nil, "", model.Errorf(model.Conflict, "yomp did not write %s, and leaves it alone.", m.file()).Then("Stop that service and move the file away, or keep using it.")
	}
	return m, string(content), nil
}

// ask runs one of the manager's commands.
func ask(ctx context.Context, args ...string) (output string, err error) {
	said := proc.NewTail(1000)
	status, err := proc.Run(ctx, proc.Command{Args: args, Stdout: said, Stderr: said})
	if output = strings.TrimSpace(said.String()); err == nil && status != 0 {
		err = fmt.Errorf("status %d: %s", status, output)
	}
	if err != nil {
		return output, model.Errorf(model.Failed, "`%s` failed (%v).", strings.Join(args, " "), err).Then("Fix the cause, and run the same command again.")
	}
	return output, nil
}

func noManager(name string, cause error) *model.Error {
	return model.Errorf(model.Unavailable, "No %s of your own can be reached: %s", name, model.AsError(cause).Message)
}
