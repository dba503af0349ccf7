package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yomp/internal/app"
	"yomp/internal/attached"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

// rig is one bound thread of Claude Code, played by the test.
type rig struct {
	*testing.T
	env   op.Env
	input Input
	log   string
}

var agent = model.Actor{AgentID: "claude-thread"}

func newRig(t *testing.T, todos int) *rig {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := t.TempDir()
	r := &rig{T: t, env: op.Env{DB: store.Open(dir, ""), Dir: dir, StoreDir: dir}, log: filepath.Join(dir, "log.jsonl")}
	t.Cleanup(func() { _ = r.env.DB.Close() })
	r.do(model.Actor{}, "goal create", `{"objective":"`+strings.Repeat("Move every importer to the streaming reader. ", 20)+
		`","check":"true","protect":["LICENSE"],"daily_turns":1000,"max_tokens":90000000}`)
	var plan strings.Builder
	for i := range todos {
		fmt.Fprintf(&plan, `{"title":"Port module %d","body":"Keep its tests passing."}`+"\n", i)
	}
	file, _ := json.Marshal(plan.String())
	r.do(model.Actor{}, "todo add", `{"file":`+string(file)+`}`)
	return r
}

func (r *rig) do(by model.Actor, name, input string) any {
	r.Helper()
	ops := app.Ops()
	result, err := ops[slices.IndexFunc(ops, func(o op.Op) bool { return o.Name == name })].Invoke(r.Context(), r.env, by, []byte(input))
	if err != nil {
		r.Fatalf("%s: %v", name, err)
	}
	return result.Value
}

// send gives what an event adds to the model's context.
func (r *rig) send(name string) string {
	r.Helper()
	reply, err := Answer(r.Context(), r.env, r.input, Event{Name: name, Thread: "thread", Transcript: r.log, Prompt: "/yomp"})
	if err != nil {
		r.Fatal(err)
	}
	return reply.Reason + model.Known(reply.Context).Text
}

func TestContinuationsAreSmallAndLoseNothing(t *testing.T) {
	r := newRig(t, 200)
	var thread testkit.Reader
	var sizes []int
	for sent := r.send("UserPromptSubmit"); sent != ""; sent = r.send("Stop") {
		var whole testkit.Reader
		whole.Read(fmt.Sprint(r.do(agent, "context read", `{}`)))
		if thread.Read(sent); !slices.Equal(thread, whole) {
			t.Fatalf("after\n%s\nthe thread holds %q, want %q", sent, thread, whole)
		}
		report, own := `{}`, len("Port module 0Keep its tests passing.")
		if strings.Contains(strings.Join(thread, ""), "--decision") {
			report, own = `{"decision":"keep","reason":"It goes well.","evidence":"Six ports.","next_probe":"The next."}`, 0
		}
		sizes = append(sizes, len(sent)-own)
		if receipt := r.do(agent, "done", report).(*attached.Receipt); receipt.Outcome != model.Complete {
			t.Fatalf("%+v", receipt)
		}
	}
	slices.Sort(sizes)
	if t.Logf("%d Turns: median %d bytes, most %d", len(sizes), sizes[len(sizes)/2], slices.Max(sizes)); len(sizes) <= 200 || sizes[len(sizes)/2] > 600 {
		t.Error("want 200 Todos and their replans, at a median of at most 600 bytes")
	}
}

func TestAnyDoubtSendsTheBriefWhole(t *testing.T) {
	for name, doubt := range map[string]func(*rig){
		"none":             nil,
		"a compaction":     func(r *rig) { r.send("SessionStart") },
		"its announcement": func(r *rig) { r.send("PreCompact") },
		"its trace in the log": func(r *rig) {
			_ = os.WriteFile(r.log, []byte(`{"type":"system","subtype":"compact_boundary"}`+"\n"), 0o600)
		},
		"a brief from a tool": func(r *rig) { r.do(agent, "next", `{}`); r.do(agent, "done", `{}`) },
		"the setting":         func(r *rig) { r.do(model.Actor{}, "config set", `{"key":"context-delivery","value":"off"}`) },
		"the flag":            func(r *rig) { r.input.ContextDelivery = new("off") },
		"a lost capture": func(r *rig) {
			_ = r.env.DB.Write(r.Context(), func(tx *store.Tx) error { tx.Exec(`DELETE FROM blobs`); return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 5)
			r.send("UserPromptSubmit")
			if r.do(agent, "done", `{}`); doubt != nil {
				doubt(r)
			}
			if sent := r.send("Stop"); strings.Contains(sent, "streaming reader") != (doubt != nil) || !strings.Contains(sent, "Port module") {
				t.Error(sent)
			}
		})
	}
}
