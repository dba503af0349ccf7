package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"yomp/internal/testkit"
)

// TestScripts runs the scenarios in testdata. Those in store/ run on SQLite and, among the slow tests, on PostgreSQL.
// Beside testscript's own commands they have:
//
//	repo             commit the files under repo/ to a new repository, and go there
//	ask STATUS ARG…  run yomp with JSON output, and expect that exit status
//	json COND…       test the last output: path=text, path~regexp, path!~regexp, or path>NAME to set a variable
func TestScripts(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, dir string, postgres bool) {
		path := cleanPath(t)
		testscript.Run(t, testscript.Params{
			Dir: filepath.Join("testdata", dir), RequireExplicitExec: true,
			WorkdirRoot: testkit.ShortTempDir(t), // testscript leaves its own behind unless every scenario runs
			Cmds:        map[string]func(*testscript.TestScript, bool, []string){"repo": cmdRepo, "ask": cmdAsk, "json": cmdJSON},
			Setup: func(env *testscript.Env) error {
				env.Setenv("PATH", path)
				env.Setenv("HOME", filepath.Join(env.WorkDir, "höme dir"))
				env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
				if postgres {
					env.Setenv("YOMP_DATABASE_URL", testkit.Postgres(env.T().(testing.TB)))
				}
				return os.Mkdir(env.Getenv("HOME"), 0o700)
			},
		})
	}
	t.Run("local", func(t *testing.T) { run(t, "local", false) })
	t.Run("sqlite", func(t *testing.T) { run(t, "store", false) })
	t.Run("postgres", func(t *testing.T) {
		testkit.Slow(t)
		run(t, "store", true)
	})
}

func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.MkdirAll(ts.MkAbs("repo"), 0o755))
	ts.Check(ts.Chdir("repo"))
	ts.Check(ts.Exec("sh", "-c", commitAll))
}

func cmdAsk(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("yomp", append([]string{"--format", "json"}, args[1:]...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	if ok := lookUp(ts.ReadFile("stdout"), "ok"); ok == "false" && lookUp(ts.ReadFile("stdout"), "error.next") == "" || strings.Count(ts.ReadFile("stdout"), "\n") != 1 {
		ts.Fatalf("want one line of JSON, with a fix if it is an error")
	}
}

var condition = regexp.MustCompile(`(?s)^([\w.]+)(=|~|!~|>)(.*)$`)

func cmdJSON(ts *testscript.TestScript, _ bool, args []string) {
	for _, arg := range args {
		parts := condition.FindStringSubmatch(arg)
		got, operator, want := lookUp(ts.ReadFile("stdout"), parts[1]), parts[2], parts[3]
		holds := got == want
		switch operator {
		case "~", "!~":
			holds = got != "<missing>" && regexp.MustCompile(want).MatchString(got) == (operator == "~")
		case ">":
			holds = got != "<missing>" && got != "null"
			ts.Setenv(want, got)
		}
		if !holds {
			ts.Fatalf("%s does not hold: it is %s", arg, got)
		}
	}
}
