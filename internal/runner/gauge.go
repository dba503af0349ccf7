package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"yomp/internal/git"
	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/verify"
)

// gauge runs a Goal's measuring command. Every run starts from a clean checkout in
// the same folder, so that two commits differ in nothing but their files.
type gauge struct {
	*worker
	terms kernel.Terms
	unit  *string // of the first number
	runs  int
}

// misreading is a run that gave no number.
type misreading struct {
	commit git.Commit
	result *model.CheckResult
	cause  string
}

func (m *misreading) Error() string { return m.cause }

// blameless gives the owner a misreading that is no attempt's fault. Any other error passes through.
func blameless(err error) error {
	m, ok := errors.AsType[*misreading](err)
	if !ok {
		return err
	}
	return model.Errorf(model.Unavailable, "%s That was on commit %.8s, in a worktree that holds only committed files.\n$ %s\n%s", m.cause, m.commit.ID, m.result.Command, m.result.Output).
		Then("It must exit with status 0, and end its output with a line that has one number, such as 12.5 or time: 12.5 ms. Its temporary files go in $TMPDIR, not /tmp. Mend that or give another --measure, and run again.")
}

// scripts are the digests of what is pinned for measuring, by name.
func (g *gauge) scripts(commit git.Commit) (map[string]string, error) {
	reader := g.repo.Reader()
	digests := guard.Digests(reader.Tree(commit.Tree), guard.Policy{Measure: g.terms.Policy.Measure, Unpinned: g.terms.Policy.Unpinned})
	return digests, reader.Close()
}

func (g *gauge) conditions(scripts map[string]string) model.Conditions {
	metric := g.terms.Goal.Metric
	name, _ := os.Hostname()
	c := model.Conditions{
		Command: metric.Command, Direction: metric.Direction, Setup: model.Known(g.settings.Setup),
		Machine: fmt.Sprintf("%s (%s/%s, %s)", name, runtime.GOOS, runtime.GOARCH, model.Plural(runtime.NumCPU(), "core")),
	}
	if len(scripts) > 0 {
		c.Scripts = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, scripts))) // fmt sorts a map
	}
	return c
}

// baseline measures a commit by itself.
func (g *gauge) baseline(ctx context.Context, commit git.Commit, conditions model.Conditions) (*model.Measurement, error) {
	return g.take(ctx, commit, conditions, func() (model.Measurement, error) { return measure.Baseline(g.sampler(ctx, commit)) })
}

// contest measures a candidate in turns with the tip, which holds the Metric's best.
func (g *gauge) contest(ctx context.Context, tip, candidate git.Commit) (*model.Measurement, error) {
	metric := g.terms.Goal.Metric
	g.unit = &metric.Best.Unit
	m, err := g.take(ctx, candidate, metric.Best.Conditions, measure.Contest{
		Direction: metric.Direction, Spread: metric.Spread, Best: g.sampler(ctx, tip), Attempt: g.sampler(ctx, candidate),
		Toss: func() bool { return rand.N(2) == 0 },
	}.Run)
	if err == nil {
		m.Against.Commit = tip.ID
	}
	return m, err
}

// take waits until no other of the user's Goals measures, in any repository.
func (g *gauge) take(ctx context.Context, commit git.Commit, conditions model.Conditions, run func() (model.Measurement, error)) (*model.Measurement, error) {
	g.doing("waiting to measure")
	lock := flock.New(filepath.Join(g.StateDir, "measuring.lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	m, err := run()
	m.Commit, m.Conditions, m.Unit = commit.ID, conditions, model.Known(g.unit)
	return &m, err
}

func (g *gauge) sampler(ctx context.Context, commit git.Commit) measure.Sampler {
	return func() (float64, error) {
		tree, command := g.slot.Check, g.terms.Goal.Metric.Command
		if failure, err := g.prepare(ctx, tree, commit); err != nil {
			return 0, err
		} else if failure != nil {
			return 0, &misreading{commit, failure, "Set-up " + failure.Ending() + "."}
		}
		// An answer that one run left for the next would pass for a gain.
		temp, err := os.MkdirTemp("", "yomp-measure-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(temp)
		g.runs++
		g.doing(fmt.Sprintf("measuring, run %d: %s", g.runs, command))
		output := proc.NewTail(16 << 10)
		result, err := verify.Check{
			Command: outputLast(command), Dir: tree.Dir, Tree: commit.Tree, Timeout: g.terms.Goal.CheckTimeout,
			Mark: g.slot.ID(), Box: g.bounds.Box(tree.Dir).WithTemp(temp), Copies: []io.Writer{output},
			Env: []string{"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp},
		}.Run(ctx)
		if err != nil {
			return 0, err
		}
		result.Command = command
		value, err := g.read(result, output.String())
		if err != nil {
			return 0, &misreading{commit, result, fmt.Sprintf("The measuring command %v.", err)}
		}
		return value, nil
	}
}

// outputLast holds standard output back, so that no warning can come after the number.
func outputLast(command string) string {
	if !slices.Contains(proc.Shell(""), "-c") {
		return command // Windows, with no sh
	}
	return `output=$(eval ` + model.ShellWord(command) + `); status=$?; printf '\n%s\n' "$output"; exit $status`
}

func (g *gauge) read(result *model.CheckResult, output string) (float64, error) {
	if result.Failed() {
		return 0, errors.New(result.Ending())
	}
	reading, err := measure.Read(verify.Plain(output))
	if err != nil {
		return 0, err
	}
	if g.unit == nil {
		g.unit = &reading.Unit
	}
	return reading.Value, reading.In(*g.unit)
}
