package verify

import (
	"os"
	"path/filepath"
	"slices"

	"yomp/internal/config"
	"yomp/internal/confine"
	"yomp/internal/git"
	"yomp/internal/project"
)

// Bounds are where code that an agent wrote may write, beside its own folder, and what it cannot read.
type Bounds confine.Box

// NewBounds opens the build caches and what the owner allows, and protects the
// store, the settings, the user's state, and the checkout at root with its repository.
func NewBounds(root, storeDir, stateDir string, allowed []string) Bounds {
	b := Bounds{Writable: slices.Concat(project.Caches(Environ()), allowed), Protected: []string{root, storeDir}}
	if repo, inGit := git.Locate(root); inGit {
		b.Protected = append(b.Protected, repo.CommonDir, filepath.Join(repo.Root, ".git")) // a file, in a linked checkout
		if filepath.Base(repo.CommonDir) == ".git" {
			b.Protected = append(b.Protected, filepath.Dir(repo.CommonDir)) // the main checkout, if root is a linked one
		}
	}
	if dir := config.Dir(); dir != "" {
		_ = os.MkdirAll(dir, 0o700) // only what exists can be protected
		b.Protected = append(b.Protected, dir)
	}
	if stateDir != "" {
		b.Protected, b.Hidden = append(b.Protected, stateDir), Hidden(stateDir)
	}
	return b
}

// Hidden is what agents' code must not read: the folder of serve's token, which gives the owner's rights, and that of secrets.
func Hidden(stateDir string) []string {
	if stateDir == "" {
		return nil
	}
	dirs := []string{filepath.Join(stateDir, "serve"), config.Secrets(stateDir)}
	for _, dir := range dirs {
		_ = os.MkdirAll(dir, 0o700) // either may first be filled while a command runs
	}
	return dirs
}

// Box confines a command to the bounds and to its own folders.
func (b Bounds) Box(own ...string) *confine.Box {
	writable := slices.Concat(own, b.Writable)
	protected := slices.DeleteFunc(slices.Clone(b.Protected), func(path string) bool { return slices.Contains(own, path) })
	return &confine.Box{Writable: writable, Protected: protected, Hidden: b.Hidden}
}

// Confinable reports whether this machine can confine at all.
func Confinable() bool { return confine.Mechanism() != "" }
