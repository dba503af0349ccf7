package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkHook times the Stop that leases the next Todo, behind a transcript of
// 50 MB that keeps growing, and the Stop of a thread that yomp has no part in.
func BenchmarkHook(b *testing.B) {
	p := newProject(b)
	p.exec(b, p.yomp, "goal", "create", "Port the reader", "--daily-turns", "1000000", "--review-every", "0")
	p.exec(b, p.yomp, "todo", "add", "--file", plan(b, 10_000))
	transcript, err := os.Create(filepath.Join(b.TempDir(), "thread.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	defer transcript.Close()
	responses := 0
	respond := func() {
		responses++
		fmt.Fprintf(transcript, `{"type":"user","text":%q}`+"\n", strings.Repeat("output ", 7000))
		fmt.Fprintf(transcript, `{"type":"assistant","message":{"id":"m%d","usage":{"input_tokens":9}}}`+"\n", responses)
	}
	hook := func(b *testing.B, thread, event string) []byte {
		cmd := exec.Command(p.yomp, "hook", "--host", "claude")
		cmd.Dir, cmd.Env = p.dir, p.env
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"hook_event_name":%q,"transcript_path":%q,"prompt":"/yomp"}`, thread, event, transcript.Name()))
		output, err := cmd.CombinedOutput()
		if err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		return output
	}
	for range 1000 {
		respond()
	}
	if err := transcript.Sync(); err != nil {
		b.Fatal(err)
	}
	hook(b, "bound", "UserPromptSubmit")

	for _, thread := range []string{"bound", "other"} {
		b.Run(thread, func(b *testing.B) {
			var t timings
			for b.Loop() {
				if thread == "bound" {
					respond()
					p.exec(b, p.yomp, "done", "--agent-id", "claude-bound")
				}
				var output []byte
				t.measure(func() { output = hook(b, thread, "Stop") })
				if thread == "bound" && !bytes.Contains(output, []byte(`"block"`)) || thread == "other" && len(output) > 0 {
					b.Fatalf("%s", output)
				}
			}
			t.report(b)
		})
	}
}
