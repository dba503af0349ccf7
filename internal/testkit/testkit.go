// Package testkit gives tests the real parts that they run on: outside programs,
// git repositories and both databases.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing skips a test that lacks an outside part. Under .ci/run, which installs
// every part, it fails the test instead.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("YOMP_TEST_STRICT") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Slow skips a costly test unless YOMP_TEST_SLOW is set, as it is under .ci/run.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("YOMP_TEST_SLOW") == "" {
		t.Skip("slow: set YOMP_TEST_SLOW=1 to run it")
	}
}

// Need makes sure that programs are on the PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, "%s is not installed", program)
		}
	}
}

// ShortTempDir is like t.TempDir, but its path leaves room for a socket's name, and
// a process that is still dying in it does not fail the test.
func ShortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Root is the top folder of yomp's source.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}
