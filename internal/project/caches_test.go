package project

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCaches(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the expected folders are those of Linux")
	}
	for _, c := range []struct{ programs, env, want string }{
		{"", "", ""},
		{"go", "", ".cache/go-build go/pkg/mod go/pkg/sumdb"},
		{"go", "XDG_CACHE_HOME=~/x GOPATH=~/a:~/b", "a/pkg/mod a/pkg/sumdb x/go-build"},
		{"go", "GOCACHE=off GOENV=~/saved", "go/pkg/sumdb modules"},
		{"npm cargo", "npm_config_cache=~/n", ".cargo/git .cargo/registry n"},
		{"npm uv", "npm_config_cache=~ UV_CACHE_DIR=~/tools", ".local/share/uv/python"},
	} {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, "saved"), []byte("GOMODCACHE="+home+"/modules\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		path := "PATH=" + programs(t, strings.Fields(c.programs)...) + ":" + home + "/tools/bin"
		var got []string
		for _, dir := range Caches(append(strings.Fields(strings.ReplaceAll(c.env, "~", home)), "HOME="+home, path)) {
			if _, err := os.Stat(dir); err != nil {
				t.Error(err)
			}
			got = append(got, strings.TrimPrefix(dir, home+"/"))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s with %s: got %q, want %q", c.programs, c.env, got, c.want)
		}
	}
}

func TestCachesOnMacOS(t *testing.T) {
	want := filepath.Join("/Users/a", "Library", "Caches", "go-build")
	if got := newMachine([]string{"HOME=/Users/a", "XDG_CACHE_HOME=/x"}, "darwin").goCaches(); !slices.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
