// Package project infers from a repository's files how to test it and how to
// set up a fresh worktree of it. The commands it returns run with sh at the
// repository root.
package project

import (
	"path"
	"slices"
	"strings"
)

// Tree is one git tree.
type Tree interface {
	// Paths lists every file.
	Paths() []string
	// Read is false for a missing file and for a folder.
	Read(path string) ([]byte, bool)
}

// Setup is how a fresh worktree gets what its tests need.
type Setup struct {
	Command  string   // changes no tracked file and makes no lockfile; "" if nothing is needed
	Inputs   []string // the manifests and lockfiles whose change calls for another run
	Env      []string // NAME=value pairs for running this or any other set-up command
	Products []string // gitignore patterns for what set-up and the build leave behind
}

// A plan is what one toolchain makes of a folder. Its commands run at the root.
type plan struct {
	check, setup string
	products     []string
}

// toolchains are in order of preference. Each reports whether the folder is its project.
var toolchains = []func(folder) (plan, bool){golang, node, cargo, python, makeTarget, bundler, byMarker}

// Check is the obvious test command of the nearest project at or above dir, or "".
func Check(tree Tree, dir string) string {
	for _, p := range nearest(tree, dir) {
		if p.check != "" {
			return p.check
		}
	}
	return ""
}

// InferSetup prepares the project whose test command Check gives or, if there is
// no such command, the nearest project.
func InferSetup(tree Tree, dir string) Setup {
	setup := Setup{Inputs: inputs(tree), Env: slices.Clone(noGitHooks)}
	var commands []string
	for _, p := range nearest(tree, dir) {
		if p.setup != "" {
			commands = append(commands, p.setup)
		}
		setup.Products = append(setup.Products, p.products...)
	}
	for i, command := range commands {
		if len(commands) > 1 && strings.HasPrefix(command, "cd ") {
			commands[i] = "(" + command + ")"
		}
	}
	setup.Command = strings.Join(commands, " && ")
	return setup
}

// nearest gives the plans of the closest folder that has a test command, or else
// of the closest that is a project at all.
func nearest(tree Tree, dir string) []plan {
	start := folder{tree, tree.Paths(), path.Join(".", dir)}
	var closest []plan
	for _, f := range start.upwards() {
		var plans []plan
		for _, toolchain := range toolchains {
			if p, ok := toolchain(f); ok {
				plans = append(plans, p)
			}
		}
		if slices.ContainsFunc(plans, func(p plan) bool { return p.check != "" }) {
			return plans
		}
		if closest == nil {
			closest = plans
		}
	}
	return closest
}

// noGitHooks turns off the installers of git hooks: a linked worktree shares its
// hooks and configuration with the user's own checkout.
var noGitHooks = []string{
	"CI=true", "HUSKY=0", "HUSKY_SKIP_INSTALL=1", "LEFTHOOK=0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS=1", "YORKIE_SKIP_INSTALL=1",
}

var manifests = []string{
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock", "Gemfile", "Gemfile.lock",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb",
	"pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock",
	"composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "build.gradle", "build.gradle.kts",
}

// inputs cover the whole tree, since an owner's command may set up any part of it.
func inputs(tree Tree) []string {
	var found []string
	for _, file := range tree.Paths() {
		requirements := strings.Contains(file, "requirements") && path.Ext(file) == ".txt"
		if (requirements || slices.Contains(manifests, path.Base(file))) && !foreign(file) {
			found = append(found, file)
		}
	}
	slices.Sort(found)
	return found
}

// Litter lists, as gitignore patterns, what running tests leaves behind. None of
// it can be source, which rules out names such as build/ and coverage/.
func Litter() []string {
	return []string{
		"__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".nox/",
		".venv/", "*.egg-info/", ".coverage", "node_modules/", ".nyc_output/", ".eslintcache", "*.tsbuildinfo", ".gradle/",
		"**/target/debug/.fingerprint/", "**/target/debug/incremental/", "**/target/.rustc_info.json", "**/target/surefire-reports/",
		".phpunit.cache/", ".phpunit.result.cache", ".DS_Store",
	}
}
