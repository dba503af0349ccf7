//go:build unix

package codex

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheLastLaunchClearsASharedFolder(t *testing.T) {
	cache := t.TempDir()
	first, second := share(cache), share(cache)
	for _, name := range []string{".git", ".aws/kept"} {
		if err := os.MkdirAll(filepath.Join(cache, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	first()
	if left, _ := os.ReadDir(cache); len(left) != 2 {
		t.Errorf("while a launch still runs: %v", left)
	}
	second()
	if left, _ := os.ReadDir(cache); len(left) != 1 || left[0].Name() != ".aws" {
		t.Errorf("after the last launch: %v", left)
	}
}
