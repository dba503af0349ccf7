// Package install adds yomp to the settings of the hosts, and takes
// it out again. It starts no program and grants no trust.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"yomp/internal/model"
)

// Input is the input of `setup`.
type Input struct {
	Host      []string `json:"host" enum:"claude,codex,pi,dsh" help:"claude, codex, pi or dsh (default: each that is found)"`
	Project   bool     `json:"project" help:"use this project's settings, not your own"`
	Uninstall bool     `json:"uninstall" help:"take out what setup put in"`
}

// Report is the result of `setup`.
type Report struct {
	Files []File   `json:"files"`
	Notes []string `json:"notes"` // what is left for the person to do
}

// File is one file that setup looks after.
type File struct {
	Path   string `json:"path"`
	Holds  string `json:"holds"`
	Change Change `json:"change"`
}

// Run works out every change before it makes one, so that a refusal leaves all files alone.
func Run(projectDir string, in Input) (Report, error) {
	report := Report{Files: []File{}, Notes: []string{}}
	at, err := locate(projectDir, in.Project)
	if err != nil {
		return report, err
	}
	chosen := slices.DeleteFunc(hosts(at), func(h host) bool {
		return !slices.Contains(in.Host, h.name) && (in.Host != nil || h.parts == nil || !in.Uninstall && !h.found())
	})
	if len(chosen) == 0 {
		return report, model.Errorf(model.Unavailable, "No host that setup could serve is on the PATH or has a settings folder.").
			Then("Install one, or name it with --host claude, codex, pi or dsh.")
	}
	var edits []edit
	var unmet model.Unmet
	for _, h := range chosen {
		if h.parts == nil {
			unmet.Add(model.Errorf(model.Invalid, "%s has no settings in a project.", h.name).Then("Leave out --project."))
		}
		for _, p := range h.parts {
			e, err := plan(p, in.Uninstall)
			unmet.Add(err)
			edits = append(edits, e)
		}
	}
	if len(unmet) > 0 {
		return report, unmet.Err()
	}
	for _, e := range edits {
		if err := e.apply(); err != nil {
			return report, model.Errorf(model.Failed, "Cannot write %s: %v.", e.path, err).Then("Make it writable, and run the command again to finish.")
		}
		if !in.Uninstall || e.change() != Unchanged {
			report.Files = append(report.Files, File{e.path, e.holds, e.change()})
		}
	}
	switch {
	case !in.Uninstall:
		for _, h := range chosen {
			report.Notes = append(report.Notes, h.notes()...)
		}
	case len(report.Files) == 0:
		report.Notes = append(report.Notes, "There is nothing of yomp's to remove. Your own settings and a project's (--project) are separate.")
	}
	return report, nil
}

// place is where settings go, and how they call yomp.
type place struct {
	home, project string // project is empty for the user's own settings
	program       string
}

func locate(projectDir string, project bool) (at place, err error) {
	if at.home, err = os.UserHomeDir(); err != nil {
		return at, model.Errorf(model.Unavailable, "There is no home folder: %v.", err).Then("Set HOME.")
	}
	if project {
		at.project = projectDir
	}
	if at.program, err = os.Executable(); err != nil {
		return at, err
	}
	// The name on the PATH outlives an upgrade, and a bare one suits everybody who shares a project.
	if named, err := exec.LookPath("yomp"); err == nil && filepath.IsAbs(named) && sameFile(named, at.program) {
		if at.program = named; project {
			at.program = "yomp"
		}
	}
	return at, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
