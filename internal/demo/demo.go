// Package demo runs the real runner on a sample repository, with a scripted agent.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/runner"
	"yomp/internal/store"
)

//go:embed sample
var sample embed.FS

func sampleRepo(dir string) (git.Repo, error) {
	root := filepath.Join(dir, "shop")
	files, _ := fs.Sub(sample, "sample")
	if err := os.CopyFS(root, files); err != nil {
		return git.Repo{}, err
	}
	return git.Init(root, "Add prices, with failing tests")
}

// Run plays the demo in an empty folder, and touches nothing outside it.
func Run(ctx context.Context, dir string, display runner.Display) (runner.Result, error) {
	repo, err := sampleRepo(dir)
	if err != nil {
		return runner.Result{}, err
	}
	const objective, check = "Make the price tests pass", "sh test.sh"
	display.Line("This demo uses a scripted agent, so it needs no model and no account. All else is real.")
	display.Line("In a sample repository, it does what this line would:\n")
	display.Line(`  yomp run "` + objective + `" --check "` + check + `"` + "\n")

	storeDir := filepath.Join(repo.CommonDir, "yomp")
	db := store.Open(storeDir, "")
	defer db.Close()
	world := runner.World{
		Env: op.Env{DB: db, StoreDir: storeDir, Dir: repo.Root, StateDir: filepath.Join(dir, "state")}, Cwd: repo.Root,
		Display: display, Host: agent{display.Line},
	}
	// The machine's own settings have no say here.
	settings := model.Config{Host: []string{"scripted"}, Model: new(""), Workers: new(int64(1)), Setup: new(""), Reserve: new(int64(0)), Notify: []string{}}
	return runner.Run(ctx, world, model.Actor{}, runner.Input{
		Order: runner.Order{Objective: new(objective), Settings: kernel.Settings{Check: new(check)}, Config: settings}, NoWait: true,
	})
}
