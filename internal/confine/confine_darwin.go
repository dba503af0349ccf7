package confine

import (
	"os"
	"path/filepath"
)

func mechanism() string {
	if _, err := os.Stat(sandboxExec); err != nil {
		return ""
	}
	return "the macOS sandbox"
}

func (b Box) wrap(args []string) []string {
	// Compilers keep their caches in C, beside the user's temporary folder T.
	caches, _ := filepath.Glob("/var/folders/*/*/[CT]")
	return b.rules(append(temporaryFolders(), caches...)...).seatbelt(resolved(b.Hidden), args)
}
