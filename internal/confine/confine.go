// Package confine keeps a program, and all that it starts, from writing outside
// a few folders. It can still use the network, and read all that is not hidden.
//
// On Linux a confined command starts as this very executable, which the package's
// init takes over. So every program that can call Wrap, test or not, honours it.
package confine

import "slices"

// Box says where a confined process may write: under Writable, in the temporary
// folders and to harmless devices, but never under Protected. Where one path lies
// inside another the inner one decides, and a path in both lists is protected.
// The Hidden folders are protected, and their files cannot be read either.
// Missing paths are skipped.
//
// On Linux a protected path inside a writable folder takes a mount namespace.
// Where none can be had, nothing can be made or removed directly in the folders
// that lead to it, and TMPDIR names a private folder. Nor can anything be read
// that appears later directly in the folders that lead to a hidden one.
type Box struct{ Writable, Protected, Hidden []string }

// WithTemp gives the box a temporary folder of its own, and closes the shared ones that it does not name as Writable.
func (b Box) WithTemp(dir string) *Box {
	shared := slices.DeleteFunc(resolved(temporaryFolders()), func(path string) bool { return slices.Contains(resolved(b.Writable), path) })
	return &Box{slices.Concat(b.Writable, []string{dir}), slices.Concat(b.Protected, shared), b.Hidden}
}

// Mechanism names what confines processes here. It is empty where nothing can.
func Mechanism() string { return mechanism() }

// Wrap gives the command line that runs args in the box, or args itself where
// there is no Mechanism. If the box cannot be set up, the program does not run.
func (b Box) Wrap(args []string) []string {
	if Mechanism() == "" || len(args) == 0 {
		return args
	}
	return Box{absolute(b.Writable), absolute(b.Protected), absolute(b.Hidden)}.wrap(args)
}
