// Package app wires yomp together for every interface: which operations there
// are, where the state lives and who is calling.
package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"yomp/internal/chore"
	"yomp/internal/delegation"
	"yomp/internal/git"
	"yomp/internal/lark"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/runner"
	"yomp/internal/schedule"
	"yomp/internal/store"
)

// Project is where this process stands.
type Project struct {
	op.Env
	Cwd string
}

// Locate finds the project around the working folder. It creates nothing.
func Locate() (Project, error) {
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd)
	}
	if err != nil {
		return Project{}, model.Errorf(model.Failed, "The working folder cannot be read: %v.", err).Then("Change to a folder that exists.")
	}
	dir := os.Getenv("YOMP_DIR")
	if dir != "" {
		dir, err = filepath.Abs(dir)
	}
	p := Open(Place{Cwd: cwd, StoreDir: dir, DatabaseURL: os.Getenv("YOMP_DATABASE_URL")}, stateDir())
	p.Origin = os.Getenv("YOMP_ORIGIN")
	return p, err
}

// Place is all that it takes to open a project.
type Place struct {
	Cwd         string `json:"dir"`
	StoreDir    string `json:"store_dir"` // empty for the usual one
	DatabaseURL string `json:"database_url,omitempty"`
}

// Open touches nothing. A project whose store it comes to create joins the user's list.
func Open(at Place, stateDir string) Project {
	p := Project{Cwd: at.Cwd, Env: op.Env{StateDir: stateDir, DatabaseURL: at.DatabaseURL}}
	if repo, inGit := git.Locate(at.Cwd); inGit {
		p.Dir, p.StoreDir = repo.Root, filepath.Join(repo.CommonDir, "yomp")
	} else {
		p.Dir = nearestWith(at.Cwd, ".yomp")
		p.StoreDir = filepath.Join(p.Dir, ".yomp")
	}
	p.StoreDir = cmp.Or(at.StoreDir, p.StoreDir)
	p.DB = store.Open(p.StoreDir, at.DatabaseURL)
	p.DB.Created = p.Register
	return p
}

// nearestWith is the closest folder at or above start that holds name, or else start.
func nearestWith(start, name string) string {
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir
		}
	}
	return start
}

// World is the project as a runner needs it.
func (p Project) World(display runner.Display) (runner.World, error) {
	self, err := os.Executable()
	tend := func() { _ = delegation.Tend(context.Background(), p.Env) } // its caller reports a store that cannot be read
	chores := runner.Chores{
		Schedules: func(ctx context.Context, goalID string) (chore.Round, error) {
			return schedule.Tend(ctx, p.Env, goalID)
		},
		Lark: (&lark.Bridge{Env: p.Env, Named: Named}).Tend,
	}
	return runner.World{Env: p.Env, Cwd: p.Cwd, Self: self, Display: display, Tend: tend, Chores: chores}, err
}

// stateDir avoids macOS's "Application Support", whose space breaks many build scripts.
func stateDir() string {
	dir, err := os.Getenv("XDG_STATE_HOME"), error(nil)
	switch {
	case filepath.IsAbs(dir):
	case runtime.GOOS == "windows":
		dir, err = os.UserCacheDir()
	default:
		dir, err = os.UserHomeDir()
		dir = filepath.Join(dir, ".local", "state")
	}
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "yomp")
}

// Caller is who the environment says is calling. A host's own marker makes an
// agent of every command that its model runs.
func Caller() model.Actor {
	by := model.Actor{GoalID: os.Getenv("YOMP_GOAL_ID"), AgentID: os.Getenv("YOMP_AGENT_ID"), TurnID: os.Getenv("YOMP_TURN_ID")}
	by.ConversationID, by.ReplyID = os.Getenv("YOMP_CONVERSATION_ID"), os.Getenv("YOMP_REPLY_ID")
	switch thread := os.Getenv("CODEX_THREAD_ID"); {
	case by.AgentID != "":
	case thread != "":
		by.AgentID, by.Unnamed = ThreadAgent("codex", thread), true
	case os.Getenv("CLAUDECODE") != "":
		by.AgentID, by.Unnamed = ThreadAgent("claude", os.Getenv("CLAUDE_CODE_SESSION_ID")), true
	case os.Getenv("PI_SESSION_ID") != "":
		by.AgentID, by.Unnamed = ThreadAgent("pi", os.Getenv("PI_SESSION_ID")), true
	case os.Getenv("DSH_SESSION_ID") != "":
		by.AgentID, by.Unnamed = ThreadAgent("dsh", os.Getenv("DSH_SESSION_ID")), true
	}
	return by
}

// ThreadAgent names the Agent of a host's thread, alike on every interface.
func ThreadAgent(host, thread string) string {
	thread = strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(thread))
	// The end of an id is its random part.
	return host + "-" + cmp.Or(thread[max(len(thread)-8, 0):], "agent")
}
