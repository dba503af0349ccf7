package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yomp/internal/model"
	"yomp/internal/usage"
)

// shape is how about 270 MB of logs are laid out.
type shape struct {
	name            string
	files, requests int // requests are for each file
	output          int // the mean size of a tool's output, which both hosts log twice
}

// logWriter writes made-up threads with the rows and fields of the real hosts. The agents' commands are
// a mix of plain ones, ones that expand something and yomp's; their output is this project's own source.
type logWriter struct {
	*bufio.Writer
	random *rand.Rand
	source string
	thread string
	now    time.Time
	n      int
	// The truth.
	total   usage.Total
	control int64
}

func writeLogs(b *testing.B, host, home string, s shape) (w *logWriter, size int64) {
	w = &logWriter{Writer: bufio.NewWriterSize(nil, 1<<20), random: rand.New(rand.NewPCG(1, 2)), now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	sources, _ := filepath.Glob("../internal/kernel/*.go")
	for _, path := range sources {
		text, _ := os.ReadFile(path)
		w.source += string(text)
	}
	w.source = strings.Repeat(w.source, 2+2*s.output/len(w.source))
	for range s.files {
		w.thread = w.uuid()
		path, write := filepath.Join(home, ".claude/projects/-home-user-project", w.thread+".jsonl"), w.transcript
		if host == "codex" {
			path, write = filepath.Join(home, ".codex/sessions", w.now.Format("2006/01/02/rollout-2006-01-02T15-04-05-")+w.thread+".jsonl"), w.rollout
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // or Create fails
		file, err := os.Create(path)
		if err != nil {
			b.Fatal(err)
		}
		w.Reset(file)
		write(s)
		err = w.Flush()
		info, _ := file.Stat()
		if size += info.Size(); err != nil || file.Close() != nil {
			b.Fatal("cannot write the logs: ", err)
		}
	}
	return w, size
}

func (w *logWriter) uuid() string {
	a, b := w.random.Uint64(), w.random.Uint64()
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, a>>16&0xffff, a&0xffff, b>>48, b&(1<<48-1))
}

func (w *logWriter) stamp() string {
	w.now = w.now.Add(7 * time.Second)
	return w.now.Format("2006-01-02T15:04:05.000Z")
}

// text is a JSON string of about this size.
func (w *logWriter) text(size int) string {
	size = size/4 + w.random.IntN(size*3/2)
	start := w.random.IntN(len(w.source) - size)
	return quote(strings.ToValidUTF8(w.source[start:start+size], ""))
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be
	return strings.TrimSpace(quoted.String())
}

// request makes up one, and adds it to the truth.
func (w *logWriter) request(cacheWrite int64) (command string, t model.Tokens) {
	commands := []string{
		"cd /home/user/project && yomp todo list --status open --limit %d",
		`for f in $(git diff --name-only HEAD~%d); do gofmt -l "$f"; done`,
		"sed -n '%d,+80p' internal/kernel/board.go", "sed -n '1,%dp' internal/kernel/turn.go", "git log --oneline -%d && git status --short",
		`rg -n "func \(b \*Board\)" internal --max-count %d | head -50`, "go test ./internal/kernel -run TestLease -seed %d 2>&1 | tail -30",
		"ls -la internal/kernel | head -%d | wc -l", "git diff --stat HEAD~%d", "python3 - <<'EOF'\nimport json\nprint(json.load(open('out.json'))[%d])\nEOF",
	}
	w.n++
	choice := w.random.IntN(len(commands))
	if choice == 0 {
		w.control++
	}
	t = model.Tokens{Input: 1 + w.random.Int64N(3000), CacheRead: w.random.Int64N(150_000), CacheWrite: w.random.Int64N(cacheWrite + 1), Output: 1 + w.random.Int64N(900)}
	w.total = usage.Total{Requests: w.total.Requests + 1, Tokens: w.total.Plus(t)}
	return fmt.Sprintf(commands[choice], w.n), t
}

func (w *logWriter) rollout(s shape) {
	turn, ordinal := w.uuid(), 0
	line := func(kind, format string, args ...any) {
		fmt.Fprintf(w, `{"timestamp":%q,"ordinal":%d,"type":%q,"payload":`+format+"}\n", append([]any{w.stamp(), ordinal, kind}, args...)...)
		ordinal++
	}
	counts := func(t model.Tokens) string {
		return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"cache_write_input_tokens":0,"output_tokens":%d,"reasoning_output_tokens":0,"total_tokens":%d}`,
			t.Input+t.CacheRead, t.CacheRead, t.Output, t.Total())
	}
	tail := fmt.Sprintf(`"internal_chat_message_metadata_passthrough":{"turn_id":%q}},"metadata":{"history_sequence":8,"sampled_through_sequence":7,"client_authored":false}`, turn)
	line("session_meta", `{"session_id":%q,"id":%q,"cwd":"/home/user/project","originator":"codex_exec","cli_version":"0.177.4","base_instructions":{"text":%s}}`, w.thread, w.thread, w.text(8000))
	line("event_msg", `{"type":"task_started","turn_id":%q}`, turn)
	line("turn_context", `{"turn_id":%q,"cwd":"/home/user/project","approval_policy":"never","model":"gpt-5"}`, turn)
	line("response_item", `{"type":"message","role":"user","content":[{"type":"input_text","text":%s}],%s`, w.text(1000), tail)
	var running model.Tokens
	for range s.requests {
		command, t := w.request(0)
		output := w.text(s.output)
		running = running.Plus(t)
		call, result := fmt.Sprintf(`"function_call","name":"exec_command","arguments":%s`, quote(`{"cmd":`+quote(command)+`}`)), "function_call_output"
		if w.n%4 != 0 {
			call = `"custom_tool_call","name":"exec","input":` + quote(`const r = await tools.exec_command({cmd:`+quote(command)+`, yield_time_ms: 10000}); text(r.output);`)
			result = "custom_tool_call_output"
		}
		line("response_item", `{"type":%s,"id":"fc_%s","call_id":"call_%d",%s`, call, w.uuid(), w.n, tail)
		line("token_usage_record", `{"thread_id":%[4]q,"turn_id":%[5]q,"session_id":%[4]q,"root_turn_id":%[5]q,"response_id":"resp_%[6]s","model":"gpt-5","usage":%[7]s,"turn_token_usage":%[8]s,"thread_token_usage":%[8]s}`,
			w.thread, turn, w.uuid(), counts(t), counts(running))
		line("event_msg", `{"type":"item_completed","thread_id":%q,"turn_id":%q,"item":{"type":"CommandExecution","id":"exec-%s","command":["/bin/bash","-lc",%s],"status":"completed","aggregated_output":%s,"exit_code":0}}`,
			w.thread, turn, w.uuid(), quote(command), output)
		line("response_item", `{"type":%q,"id":"fco_%s","call_id":"call_%d","output":%s,%s`, result, w.uuid(), w.n, output, tail)
		line("event_msg", `{"type":"token_count","info":{"total_token_usage":%s,"last_token_usage":%s,"model_context_window":475000},"rate_limits":{"limit_id":"codex","limit_name":null,"primary":null,"secondary":null,"credits":null,"plan_type":null}}`,
			counts(running), counts(t))
	}
}

func (w *logWriter) transcript(s shape) {
	prompt := w.uuid()
	line := func(format string, args ...any) {
		fmt.Fprintf(w, `{"parentUuid":%q,"isSidechain":false,`, w.uuid())
		fmt.Fprintf(w, format, args...)
		fmt.Fprintf(w, `,"uuid":%q,"timestamp":%q,"userType":"external","entrypoint":"sdk-cli","cwd":"/home/user/project","sessionId":%q,"version":"2.1.358","gitBranch":"main"}`+"\n", w.uuid(), w.stamp(), w.thread)
	}
	line(`"promptId":%q,"type":"user","message":{"role":"user","content":%s}`, prompt, w.text(1000))
	line(`"attachment":{"type":"prompt_snapshot","systemPrompt":[%s]},"type":"attachment"`, w.text(8000))
	var running model.Tokens
	for range s.requests {
		command, t := w.request(2000)
		output, request := w.text(s.output), w.uuid()
		running = running.Plus(t)
		blocks := []string{`{"type":"text","text":` + w.text(200) + `}`, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"Bash","input":{"command":%s,"description":"Look at the kernel"}}`, w.n, quote(command))}
		for _, block := range blocks[w.n%2:] {
			line(`"message":{"id":"msg_%d","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[%s],"stop_reason":"tool_use",`+
				`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d,"output_tokens_details":{"thinking_tokens":0},`+
				`"server_tool_use":{"web_search_requests":0,"web_fetch_requests":0},"service_tier":"standard","cache_creation":{"ephemeral_1h_input_tokens":0,"ephemeral_5m_input_tokens":%d},`+
				`"inference_geo":"","iterations":[],"speed":"standard"}},"apiBlockIndex":0,"requestId":"req_%d","requestRef":%q,"type":"assistant"`,
				w.n, block, t.Input, t.CacheWrite, t.CacheRead, t.Output, t.CacheWrite, w.n, request)
		}
		line(`"promptId":%q,"type":"user","message":{"role":"user","content":[{"tool_use_id":"toolu_%d","type":"tool_result","content":%s,"is_error":false}]},"toolUseResult":{"stdout":%s,"stderr":"","interrupted":false}`,
			prompt, w.n, output, output)
	}
	fmt.Fprintf(w, `{"type":"cost-state","sessionId":%q,"totalCostUSD":1,"startTime":%d,"modelUsage":{"claude-sonnet-4-5":{"inputTokens":%d,"outputTokens":%d,"cacheReadInputTokens":%d,"cacheCreationInputTokens":%d}}}`+"\n",
		w.thread, w.now.UnixMilli(), running.Input, running.Output, running.CacheRead, running.CacheWrite)
}
