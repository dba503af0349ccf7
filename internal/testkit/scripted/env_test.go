package scripted

import (
	"os"
	"path/filepath"
	"testing"

	"yomp/internal/proc"
)

func TestEnvHidesTheUsersOwnHosts(t *testing.T) {
	own := t.TempDir()
	for _, name := range []string{"codex", "claude", "socat"} {
		must(t, os.WriteFile(filepath.Join(own, name), []byte("#!/bin/sh\n"), 0o700))
	}
	t.Setenv("PATH", own+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("ANTHROPIC_API_KEY", "the user's")

	env := Start(t, nil).Env(t, "codex")
	if path, err := proc.LookPath("claude", env); err == nil {
		t.Errorf("found %s", path)
	}
	for program, wantOwn := range map[string]bool{"codex": false, "socat": true} {
		path, err := proc.LookPath(program, env)
		must(t, err)
		if target, _ := os.Readlink(path); (filepath.Dir(target) == own) != wantOwn {
			t.Errorf("%s is %s", program, target)
		}
	}
	if key := proc.Getenv(env, "ANTHROPIC_API_KEY"); key != "" {
		t.Errorf("inherited the key %q", key)
	}
}
