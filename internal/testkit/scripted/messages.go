package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"yomp/internal/model"
)

// messages is Anthropic's Messages API, as far as Claude Code and Pi need it.
// They name their shell tool and yomp's tools differently.
type messages struct{ shell, toolPrefix string }

func (messages) parse(body []byte) (Request, error) {
	var wire struct {
		Messages []struct {
			Role    string
			Content content
		}
	}
	err := json.Unmarshal(body, &wire)
	var request Request
	for _, message := range wire.Messages {
		for _, b := range message.Content {
			switch {
			case b.Type == "tool_result":
				request.addResult(b.Content.text())
			case message.Role == "user" && isPrompt(b.Text):
				request.addPrompt(b.Text)
				request.Images = message.Content.images()
			}
		}
	}
	return request, err
}

// piece leaves all usage for the end, so that an answer that is cut short costs nothing.
func (m messages) piece(w http.ResponseWriter, id, nth int, text string) {
	if nth == 0 {
		m.open(w, id, model.Tokens{}, textBlock)
	}
	send(w, "content_block_delta", `"index":0,"delta":%s`, textDelta(text))
}

var textBlock = fill(`{"type":"text","text":""}`)

func textDelta(text string) json.RawMessage { return fill(`{"type":"text_delta","text":%s}`, text) }

func (messages) open(w http.ResponseWriter, id int, tokens model.Tokens, block json.RawMessage) {
	tokens.Output = min(tokens.Output, 1) // a placeholder, as in the real service
	send(w, "message_start", `"message":{"id":%s,"type":"message","role":"assistant","model":%s,"content":[],"usage":%s}`,
		fmt.Sprint("msg_", id), claudeModel, messageUsage(tokens))
	send(w, "content_block_start", `"index":0,"content_block":%s`, block)
}

func messageUsage(t model.Tokens) json.RawMessage {
	return fill(`{"input_tokens":%s,"cache_read_input_tokens":%s,"cache_creation_input_tokens":%s,"output_tokens":%s}`, t.Input, t.CacheRead, t.CacheWrite, t.Output)
}

func (m messages) answer(w http.ResponseWriter, id int, reply Reply, tokens model.Tokens) {
	start, delta, stop := textBlock, textDelta(reply.text), "end_turn"
	if reply.kind != say {
		name, args := reply.text, reply.args
		switch reply.kind {
		case shell:
			name, args = m.shell, fill(`{"command":%s}`, reply.text)
		case tool:
			name = m.toolPrefix + name
		}
		start = fill(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, fmt.Sprint("toolu_", id), name)
		delta, stop = fill(`{"type":"input_json_delta","partial_json":%s}`, string(args)), "tool_use"
	}
	if reply.pieces == nil {
		m.open(w, id, tokens, start)
		send(w, "content_block_delta", `"index":0,"delta":%s`, delta)
	}
	send(w, "content_block_stop", `"index":0`)
	send(w, "message_delta", `"delta":{"stop_reason":%s},"usage":%s`, stop, messageUsage(tokens))
	send(w, "message_stop", "")
}

func (messages) report(header http.Header, nth int, w window) {
	const prefix = "Anthropic-Ratelimit-Unified-"
	name := []string{"5h", "7d"}[nth]
	header.Set(prefix+"Status", "allowed")
	header.Set(prefix+name+"-Utilization", fmt.Sprint(w.usedPercent/100))
	header.Set(prefix+name+"-Reset", fmt.Sprint(w.resetAt.Unix()))
}

func (messages) refuse(w http.ResponseWriter, reply Reply) {
	errorType, message := "api_error", "scripted failure"
	switch reply.kind {
	case contextFull:
		errorType, message = "invalid_request_error", "prompt is too long: 2000000 tokens > 1000000 maximum"
	case usageLimit:
		errorType = "rate_limit_error"
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reply.resetAt.Unix(), 10))
	}
	sendError(w, reply.status, fill(`{"type":"error","error":{"type":%s,"message":%s}}`, errorType, message))
}
