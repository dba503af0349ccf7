package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"yomp/internal/model"
	"yomp/internal/proc"
)

// AskLimit bounds each question that a Probe puts to a program.
const AskLimit = 10 * time.Second

var versionNumber = regexp.MustCompile(`\d+\.\d+\S*`)

// Program is a host's executable.
type Program struct {
	Name    string // as people call it
	Command string
	Package string // on npm
}

// Version finds the program on the PATH of env and names it for Info.Program.
func (p Program) Version(ctx context.Context, env []string) (string, error) {
	if _, err := proc.LookPath(p.Command, env); err != nil {
		return "", p.Missing()
	}
	out, err := Ask(ctx, env, p.Command, "--version")
	if err != nil {
		return "", p.Broken(err)
	}
	return p.Named(out), nil
}

// Named is the program's name with the version that it printed.
func (p Program) Named(printed string) string {
	return strings.TrimSpace(p.Name + " " + versionNumber.FindString(printed))
}

// Missing is the error for a program that is not on the PATH.
func (p Program) Missing() error {
	return model.Errorf(model.Unavailable, "%s is not installed: there is no %s on the PATH.", p.Name, p.Command).
		Then("Install it with `npm install -g %s`, or choose another host with --host.", p.Package)
}

// Broken is the error for a program that is there but does not answer as it should.
func (p Program) Broken(cause error) error {
	return model.Errorf(model.Unavailable, "%s does not work: %v", p.Name, cause).
		Then("Correct its settings if they are at fault, or update it with `npm install -g %s`.", p.Package)
}

// Ask runs a short command and returns its standard output, even if it fails.
func Ask(ctx context.Context, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, AskLimit)
	defer cancel()
	var stdout bytes.Buffer
	stderr := proc.NewTail(500)
	code, err := proc.Run(ctx, proc.Command{Args: args, Env: env, Stdout: &stdout, Stderr: stderr})
	switch {
	case err != nil:
		err = fmt.Errorf("%s gave no answer: %w", args[0], err)
	case code != 0:
		err = fmt.Errorf("%s exited with status %d: %s", args[0], code, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), err
}

// ConfigFolder is where a host keeps its state: in the folder that the variable
// names, or else in the one called name in the home folder of env.
func ConfigFolder(env []string, variable, name string) string {
	if folder := proc.Getenv(env, variable); folder != "" {
		return folder
	}
	home := proc.Getenv(env, "HOME")
	if runtime.GOOS == "windows" {
		home = proc.Getenv(env, "USERPROFILE")
	}
	own, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(home, own), name)
}
