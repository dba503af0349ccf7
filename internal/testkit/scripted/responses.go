package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"yomp/internal/model"
)

// responses is OpenAI's Responses API, as far as Codex needs it.
type responses struct{}

func (responses) parse(body []byte) (Request, error) {
	var wire struct {
		Input []struct {
			Type, Role      string
			Content, Output content
		}
	}
	err := json.Unmarshal(body, &wire)
	var request Request
	for _, item := range wire.Input {
		switch {
		case item.Type == "function_call_output":
			request.addResult(item.Output.text())
		case item.Role == "user" && isPrompt(item.Content.text()):
			request.addPrompt(item.Content.text())
			request.Images = item.Content.images()
		}
	}
	return request, err
}

func (responses) piece(w http.ResponseWriter, id, nth int, text string) {
	if nth == 0 {
		send(w, "response.output_item.added", `"item":%s`, assistantMessage(id, ""))
	}
	send(w, "response.output_text.delta", `"delta":%s`, text)
}

func assistantMessage(id int, text string) json.RawMessage {
	return fill(`{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, fmt.Sprint("msg_", id), text)
}

func (responses) answer(w http.ResponseWriter, id int, reply Reply, tokens model.Tokens) {
	const call = `{"type":"function_call","call_id":%s,"namespace":%s,"name":%s,"arguments":%s}`
	callID := fmt.Sprint("call_", id)
	var item json.RawMessage
	switch reply.kind {
	case shell:
		// Without a longer wait, Codex gives up on a command's output after 10 s.
		item = fill(call, callID, nil, "exec_command", string(fill(`{"cmd":%s,"yield_time_ms":120000}`, reply.text)))
	case tool:
		item = fill(call, callID, "mcp__yomp", reply.text, string(reply.args))
	case builtin:
		namespace, name, _ := strings.Cut(reply.text, ".")
		item = fill(call, callID, namespace, name, string(reply.args))
	default:
		item = assistantMessage(id, reply.text)
	}
	send(w, "response.output_item.done", `"item":%s`, item)
	send(w, "response.completed", `"response":{"id":%s,"usage":{"input_tokens":%s,`+
		`"input_tokens_details":{"cached_tokens":%s,"cache_write_tokens":%s},"output_tokens":%s,"total_tokens":%s}}`,
		fmt.Sprint("resp_", id), tokens.Total()-tokens.Output, tokens.CacheRead, tokens.CacheWrite, tokens.Output, tokens.Total())
}

func (responses) report(header http.Header, nth int, w window) {
	prefix := []string{"X-Codex-Primary-", "X-Codex-Secondary-"}[nth]
	header.Set(prefix+"Used-Percent", fmt.Sprint(w.usedPercent))
	header.Set(prefix+"Window-Minutes", []string{"300", "10080"}[nth])
	header.Set(prefix+"Reset-At", fmt.Sprint(w.resetAt.Unix()))
}

func (d responses) refuse(w http.ResponseWriter, reply Reply) {
	switch reply.kind {
	case contextFull:
		send(w, "response.failed", `"response":{"error":{"code":"context_length_exceeded","message":"scripted failure"}}`)
	case usageLimit:
		d.report(w.Header(), 0, window{100, reply.resetAt})
		sendError(w, reply.status, fill(`{"error":{"type":"usage_limit_reached","resets_at":%s}}`, reply.resetAt.Unix()))
	default:
		sendError(w, reply.status, fill(`{"error":{"message":"scripted failure"}}`))
	}
}
