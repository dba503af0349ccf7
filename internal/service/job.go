package service

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"yomp/internal/model"
)

// carried are the variables that locate programs, settings and the hosts' homes. None is a secret.
var carried = []string{
	"PATH", "HOME", "LANG", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR",
}

// routing matches the variables that choose who is billed, or the way there.
var routing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)_(API_KEY|O?AUTH_TOKEN|BASE_URL)$|^CLAUDE_CODE_USE_|^(HTTPS?|ALL)_PROXY$`)
})

// goRun matches a program that `go run` built, which does not last.
var goRun = regexp.MustCompile(`/go-build\d*/`)

// job is the serve that a manager is to run.
type job struct {
	program string
	port    int64
	env     []string
}

func newJob(port int64) (j job, err error) {
	if port < 1 || port > 65535 {
		return j, model.Errorf(model.Invalid, "A service cannot keep port %d.", port).Then("Give a --port from 1 to 65535.")
	}
	j.port = port
	if j.program, err = program(); err != nil {
		return j, err
	}
	if goRun.MatchString(j.program) {
		return j, model.Errorf(model.Unavailable, "This yomp was built by go run, and will not last.").Then("Install it with go install, and run that one.")
	}
	for _, name := range carried {
		if value := os.Getenv(name); value != "" {
			j.env = append(j.env, name+"="+value)
		}
	}
	for _, text := range append([]string{j.program}, j.env...) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return j, model.Errorf(model.Invalid, "A service's file cannot hold %q, which has a control character or is not UTF-8.", text).Then("Use another path.")
		}
	}
	return j, nil
}

// program prefers yomp's name on the PATH, since an upgrade may move what that links to.
func program() (string, error) {
	self, err := os.Executable()
	if named, err := exec.LookPath("yomp"); err == nil {
		a, _ := os.Stat(self)
		if b, _ := os.Stat(named); os.SameFile(a, b) {
			return named, nil
		}
	}
	return self, err
}

func (j job) args() []string { return []string{j.program, "serve", "--port", fmt.Sprint(j.port)} }

// heading opens the file. It has no two hyphens in a row, which XML forbids in a comment.
func (j job) heading() string {
	return fmt.Sprintf("%s for port %d. The next install replaces this file.", mark, j.port)
}

// leftBehind names what is set here and would make a difference, but is not written down.
func leftBehind(env []string) (notes []string) {
	var routes []string
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case value == "":
		case name == "YOMP_DATABASE_URL" || name == "YOMP_DIR":
			notes = append(notes, fmt.Sprintf("The service does not get %s. To show it that project, run yomp dashboard there.", name))
		case routing().MatchString(name):
			routes = append(routes, name)
		}
	}
	if slices.Sort(routes); len(routes) > 0 {
		notes = append(notes, fmt.Sprintf("The service does not get %s. Its hosts use their own logins and settings, so billing may differ from this shell's.", strings.Join(routes, ", ")))
	}
	return notes
}
