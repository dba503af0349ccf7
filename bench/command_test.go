package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// caller makes one call through an interface, as the Agent ada.
type caller func(b *testing.B, name string, input map[string]string) []byte

func BenchmarkCommands(b *testing.B) {
	for _, size := range []struct{ todos, turns int }{{100, 0}, {100_000, 100_000}} {
		b.Run(fmt.Sprintf("todos=%d", size.todos), func(b *testing.B) {
			p := newProject(b)
			p.exec(b, p.yomp, "goal", "create", "Port the reader", "--daily-turns", "1000000", "--review-every", "0")
			p.exec(b, p.yomp, "todo", "add", "--file", plan(b, size.todos))
			p.addHistory(b, size.turns)
			p.time(b, "cli", p.cli)
			p.time(b, "mcp", p.mcp(b))
			p.time(b, "http", p.http(b))
		})
	}
}

func (p project) time(b *testing.B, via string, call caller) {
	add := map[string]string{"title": "One more", "priority": "P4"}
	// Each Turn first adds a Todo, so that the queue keeps its length.
	turn := []string{"todo add", "next", "done"}
	for _, name := range []string{"quota should-run", "status", "todo list", "todo add", "next", "done"} {
		b.Run(via+"/"+strings.ReplaceAll(name, " ", "-"), func(b *testing.B) {
			steps := []string{name}
			if name == "todo add" || name == "next" || name == "done" {
				steps = turn
			}
			var t timings
			round := func(timed func(step string, input map[string]string)) {
				for _, step := range steps {
					input := map[string]map[string]string{"todo add": add}[step]
					if step == name {
						timed(step, input)
					} else {
						succeeded(b, call(b, step, input))
					}
				}
			}
			for b.Loop() {
				round(func(step string, input map[string]string) {
					var output []byte
					t.measure(func() { output = call(b, step, input) })
					succeeded(b, output)
				})
			}
			if t.report(b); via == "cli" {
				round(func(step string, input map[string]string) { p.reportPeak(b, arguments(step, input)...) })
			}
		})
	}
}

func arguments(name string, input map[string]string) []string {
	args := append(strings.Fields(name), "--format", "json", "--agent-id", "ada")
	for flag, value := range input {
		args = append(args, "--"+flag, value)
	}
	return args
}

func (p project) cli(b *testing.B, name string, input map[string]string) []byte {
	return p.exec(b, p.yomp, arguments(name, input)...)
}

func (p project) server(args ...string) *exec.Cmd {
	cmd := exec.Command(p.yomp, append(args, "--agent-id", "ada")...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p project) mcp(b *testing.B) caller {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(b.Context(), &sdk.CommandTransport{Command: p.server("mcp")}, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = session.Close() })
	return func(b *testing.B, name string, input map[string]string) []byte {
		result, err := session.CallTool(b.Context(), &sdk.CallToolParams{Name: strings.NewReplacer(" ", "_", "-", "_").Replace(name), Arguments: input})
		if err != nil {
			b.Fatal(err)
		}
		return []byte(result.Content[0].(*sdk.TextContent).Text)
	}
}

func (p project) http(b *testing.B) caller {
	s := p.serve(b, "--agent-id", "ada")
	return func(b *testing.B, name string, input map[string]string) []byte {
		body, _ := json.Marshal(input)
		return s.fetch(b, http.MethodPost, "/api/"+strings.ReplaceAll(name, " ", "/"), body)
	}
}

func (p project) addHistory(b *testing.B, turns int) {
	p.play(b, turns, 10*model.Second, func(*kernel.Board, int) rule.Ruling { return rule.Ruling{Outcome: model.Progress} })
}

// play takes Turns through the kernel, at even steps that end now.
func (p project) play(b *testing.B, turns int, apart model.Duration, judge func(*kernel.Board, int) rule.Ruling) {
	db := store.Open(filepath.Join(p.dir, ".git", "yomp"), "")
	defer db.Close()
	err := db.Write(b.Context(), func(tx *store.Tx) error {
		board, err := kernel.Open(tx, model.Actor{AgentID: "past"})
		tx.Now = tx.Now.Add(-apart * model.Duration(turns))
		for i := 0; i < turns && err == nil; i++ {
			tx.Now = tx.Now.Add(apart)
			if _, err = board.Next(kernel.Claim{}); err == nil {
				board.Settle(kernel.Settlement{Ruling: judge(board, i)})
				board.Turn = nil
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkClaimsOfEightProcesses(b *testing.B) {
	p := newProject(b)
	p.exec(b, p.yomp, "goal", "create", "Port the reader", "--daily-turns", "1000000", "--review-every", "0")
	p.exec(b, p.yomp, "todo", "add", "--file", plan(b, 10*(b.N+8)))
	each, started := b.N/8+1, time.Now()
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			for i := range each {
				succeeded(b, p.exec(b, p.yomp, "next", "--format", "json", "--agent-id", fmt.Sprint("w", worker, "-", i)))
			}
		})
	}
	workers.Wait()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(8*each)/time.Since(started).Seconds(), "claims/s")
}
