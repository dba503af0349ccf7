package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"

	"yomp/internal/model"
)

// generate is Google's streamGenerateContent, as far as Gemini CLI needs it.
type generate struct{}

func (generate) parse(body []byte) (Request, error) {
	var wire struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text       string
				InlineData *struct {
					MimeType string
					Data     []byte
				}
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	err := json.Unmarshal(body, &wire)
	var request Request
	for _, content := range wire.Contents {
		for _, part := range content.Parts {
			switch result := part.FunctionResponse; {
			case result != nil:
				request.addResult(result.Response.Output + result.Response.Error)
			case part.InlineData != nil:
				request.Images = append(request.Images, Image{part.InlineData.MimeType, part.InlineData.Data})
			case content.Role == "user" && isPrompt(part.Text):
				request.addPrompt(part.Text)
			}
		}
	}
	return request, err
}

func (generate) piece(w http.ResponseWriter, _, _ int, text string) {
	sendData(w, fill(`{"candidates":[{"content":{"role":"model","parts":[{"text":%s}]}}]}`, text))
}

func sendData(w http.ResponseWriter, data json.RawMessage) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
}

func (generate) answer(w http.ResponseWriter, _ int, reply Reply, tokens model.Tokens) {
	const call = `{"functionCall":{"name":%s,"args":%s}}`
	if reply.pieces != nil {
		reply.text = ""
	}
	part := fill(`{"text":%s}`, reply.text)
	switch reply.kind {
	case shell:
		part = fill(call, "run_shell_command", fill(`{"command":%s}`, reply.text))
	case tool:
		part = fill(call, "mcp_yomp_"+reply.text, reply.args)
	case builtin:
		part = fill(call, reply.text, reply.args)
	}
	sendData(w, fill(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,"thoughtsTokenCount":2}}`,
		part, tokens.Input+tokens.CacheRead, tokens.CacheRead, tokens.Output-2))
}

func (generate) report(http.Header, int, window) {}

func (generate) refuse(w http.ResponseWriter, reply Reply) {
	sendError(w, reply.status, fill(`{"error":{"code":%s,"message":"scripted failure"}}`, reply.status))
}
