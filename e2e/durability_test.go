//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"yomp/internal/store"
)

func (p *project) storeFile(name string) string { return filepath.Join(p.dir, ".git", "yomp", name) }

// replyOf runs a command that the project's own methods cannot spell.
func (p *project) replyOf(cmd *exec.Cmd) reply {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return reply{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (p *project) expectStoreFailure(r reply, fix string) {
	p.t.Helper()
	if r.status != 1 || r.get("error.code") != "store_failed" || !strings.Contains(r.get("error.next"), fix) {
		p.t.Fatalf("want status 1, store_failed and a fix with %q, got %+v", fix, r)
	}
}

// expectTodos finds each id among the Todos, and returns how many there are in all.
func (p *project) expectTodos(ids []string) string {
	p.t.Helper()
	list := p.yomp("todo", "list", "--limit", "10000")
	for _, id := range ids {
		if !strings.Contains(list.stdout, `"todo_id":"`+id+`"`) {
			p.t.Fatalf("Todo %s was acknowledged, and is lost", id)
		}
	}
	p.expect(list, "todos.len="+list.get("matched"))
	return list.get("matched")
}

func TestKilledWritersLoseNoAcknowledgedWrite(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.yomp("goal", "create", "survive")
		// The bodies are large enough for kills to meet checkpoints of the log.
		line := `{"title":"work","body":"` + strings.Repeat("x", 20<<10) + `","key":"%s"}` + "\n"
		p.write("pair.jsonl", fmt.Sprintf(line+line, "a", "b"))
		add := func(i int) []string {
			return []string{"todo", "add", "--file", "pair.jsonl", "--operation-id", fmt.Sprint("add", i)}
		}

		// The delay grows after a kill and shrinks after a miss, so it homes in on the commit.
		var acknowledged []string
		var killed []int
		delay, attempts := 5*time.Millisecond, 0
		for ; len(killed) < 20 || len(acknowledged) < 2*20; attempts++ {
			if attempts == 400 {
				p.t.Fatalf("only %d of %d writes were cut short", len(killed), attempts)
			}
			cmd, wait := p.start(add(attempts)...)
			timer := time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
			r := wait()
			timer.Stop()
			switch {
			case r.get("ok") == "true":
				acknowledged, delay = append(acknowledged, r.get("keys.a"), r.get("keys.b")), delay*5/6
			case r.status == -1:
				killed, delay = append(killed, attempts), delay*6/5
			default:
				p.t.Fatalf("a write after a kill failed: %+v", r)
			}
		}
		p.expectTodos(acknowledged)
		for _, i := range killed {
			p.yomp(add(i)...)
		}
		if got := p.expectTodos(acknowledged); got != fmt.Sprint(2*attempts) {
			p.t.Fatalf("%d pairs, some repeated after a kill, made %s Todos", attempts, got)
		}
	})
}

func TestFullDiskFailsTheWriteAndKeepsEarlierOnes(t *testing.T) {
	t.Parallel()
	// A limit on file size stands in for the disk. The smaller stops the log, and the larger the database.
	for _, blocks := range []int{400, 1200} {
		t.Run(fmt.Sprint(blocks), func(t *testing.T) {
			p := newProject(t, "", nil)
			p.yomp("goal", "create", "survive")
			cramped := func(args ...string) reply {
				return p.replyOf(p.command("sh", append([]string{"-c", fmt.Sprint("ulimit -f ", blocks, `; exec yomp --format json "$@"`), "sh"}, args...)...))
			}
			var acknowledged []string
			for failures := 0; failures < 2; {
				r := cramped("todo", "add", "work", "--body", strings.Repeat("x", 60<<10))
				if r.status != 0 || len(acknowledged) == 100 {
					p.expectStoreFailure(r, "Free space")
					failures++
				} else {
					acknowledged = append(acknowledged, r.get("todo.todo_id"))
				}
			}
			p.expect(cramped("status"), fmt.Sprint("todos.open=", len(acknowledged)))
			acknowledged = append(acknowledged, p.yomp("todo", "add", "there is room again").get("todo.todo_id"))
			if got := p.expectTodos(acknowledged); len(acknowledged) < 2 || got != fmt.Sprint(len(acknowledged)) {
				t.Fatalf("%d writes were acknowledged, and there are %s Todos", len(acknowledged), got)
			}
		})
	}
}

var readsAndWrites = [][]string{{"status"}, {"quota", "should-run"}, {"goal", "list"}, {"next", "--agent-id", "ada"}, {"goal", "create", "anew"}}

func TestUnreadableStoreIsAnErrorAndIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"overwritten": `seq 30000 > yomp.db && rm yomp.db-wal yomp.db-shm`,
		"cut short":   `head -c 5000 ../saved/yomp.db > yomp.db && rm yomp.db-wal yomp.db-shm`,
		"emptied":     `: > yomp.db`,
		"deleted":     `rm yomp.db`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", nil)
			p.yomp("goal", "create", "survive")
			todo := p.yomp("todo", "add", "work").get("todo.todo_id")
			p.sh("cp -R .git/yomp .git/saved && cd .git/yomp && " + damage)
			before, _ := os.ReadFile(p.storeFile("yomp.db"))
			for _, args := range readsAndWrites {
				p.expectStoreFailure(p.try(args...), "backup")
			}
			if after, _ := os.ReadFile(p.storeFile("yomp.db")); !bytes.Equal(before, after) {
				t.Fatal("the damaged file was changed")
			}
			p.sh("rm -r .git/yomp && mv .git/saved .git/yomp")
			p.expectTodos([]string{todo})
		})
	}
	t.Run("no server", func(t *testing.T) {
		p := newProject(t, "postgres://dev:secret@/db?host="+t.TempDir(), nil)
		for _, args := range readsAndWrites {
			r := p.try(args...)
			if p.expectStoreFailure(r, "YOMP_DATABASE_URL"); strings.Contains(r.stdout+r.stderr, "secret") {
				t.Fatalf("the password is shown: %+v", r)
			}
		}
	})
}

func TestReadOnlyStoreAnswersReadsAndGivesWritesTheFix(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	// A test's own folders are closed to other users.
	shared, err := os.MkdirTemp("", "yomp-shared-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.sh(`chmod -R u+rwX "$SHARED" && rm -r "$SHARED"`) })
	p.env = append(p.env, "SHARED="+shared, "YOMP_DIR="+filepath.Join(shared, "store"))
	p.yomp("goal", "create", "survive")
	todo := p.yomp("todo", "add", "work").get("todo.todo_id")
	p.sh(`cp "$(command -v yomp)" "$SHARED/yomp" && chmod -R a=rX "$SHARED"`)
	unprivileged := func(args ...string) reply {
		cmd := p.command(filepath.Join(shared, "yomp"), slices.Concat([]string{"--format", "json"}, args)...)
		if cmd.Dir = shared; os.Getuid() == 0 {
			const nobody = 65534 // root writes whatever the permissions say
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return p.replyOf(cmd)
	}

	p.expect(unprivileged("quota", "should-run"), "todo.todo_id="+todo)
	p.expect(unprivileged("status"), "todos.open=1")
	p.expectStoreFailure(unprivileged("todo", "add", "more"), "write permission")
	p.expectStoreFailure(unprivileged("next", "--agent-id", "ada"), "MCP tools")

	for _, closed := range []string{"store/yomp.db-wal", "store/yomp.db", "store"} {
		p.sh(`chmod 0 "$SHARED/` + closed + `"`)
		p.expectStoreFailure(unprivileged("status"), "permission")
		p.sh(`chmod a=rx "$SHARED/` + closed + `"`)
	}
	p.sh(`chmod -R u+w "$SHARED"`)
	p.expect(p.yomp("next", "--agent-id", "ada"), "todo.todo_id="+todo)
}

func TestStoreOfANewerYompIsRefused(t *testing.T) {
	onBothProjects(t, func(p *project, url string) {
		p.yomp("goal", "create", "survive")
		post := p.serve()
		p.expect(post("todo/add", `{"title":"before"}`), "ok=true")

		db := store.Open(p.storeFile(""), url)
		defer db.Close()
		err := db.Write(p.t.Context(), func(tx *store.Tx) error {
			tx.Exec(`UPDATE yomp_schema SET version = version + 1`)
			return nil
		})
		if err != nil {
			p.t.Fatal(err)
		}
		for _, args := range readsAndWrites {
			p.expectStoreFailure(p.try(args...), "Upgrade yomp")
		}
		p.expect(post("todo/add", `{"title":"from a process that was running already"}`), "error.code=store_failed")
	})
}
