package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"yomp/internal/model"
)

// Server answers model requests until its test ends.
type Server struct {
	t      testing.TB
	url    string
	mux    *http.ServeMux
	close  func()
	script func(Request) Reply

	mu       sync.Mutex
	requests int
	served   model.Tokens
}

// dialect is one vendor's wire format.
type dialect interface {
	parse(body []byte) (Request, error)
	piece(w http.ResponseWriter, id, nth int, text string) // of a Stream, which answer then ends
	answer(w http.ResponseWriter, id int, reply Reply, tokens model.Tokens)
	refuse(w http.ResponseWriter, reply Reply)
	report(header http.Header, nth int, w window)
}

// Start serves a script. The script may block, and is called concurrently when
// several hosts run at once.
func Start(t testing.TB, script func(Request) Reply) *Server {
	mux := http.NewServeMux()
	s := &Server{t: t, mux: mux, script: script}
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	mux.Handle("POST /v1/messages", s.handler(messages{"Bash", "mcp__yomp__"}))
	mux.Handle("POST /pi/v1/messages", s.handler(messages{shell: "bash"}))
	mux.HandleFunc("POST /v1beta/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ":countTokens") { // which Gemini CLI asks about an image
			_, _ = w.Write(fill(`{"totalTokens":1}`))
			return
		}
		s.handler(generate{})(w, r)
	})
	mux.Handle("POST /command", s.handler(shellScript{}))
	// With a ChatGPT login, Codex first asks where its account is served.
	mux.HandleFunc("GET /api/codex/accounts/check", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(fill(`{"accounts":[{"id":"dummy","workspace_backend_origin":%s,"account_routing_override":"NO_CONSTRAINT"}]}`, "https://"+r.Host))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url, s.close = server.URL, server.Close
	return s
}

// Close makes the server unreachable.
func (s *Server) Close() { s.close() }

// Served is the exact total of all answers. Errors and hangs cost nothing.
func (s *Server) Served() model.Tokens {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.served
}

// Requests counts the model requests so far, answered or not.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) handler(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the host was stopped while it asked
		}
		request, err := d.parse(body)
		if err != nil {
			s.t.Errorf("scripted: unreadable request: %v", err)
			d.refuse(w, Fail(http.StatusBadRequest))
			return
		}
		request.Mentions = func(text string) bool { return strings.Contains(string(body), text) }
		id := s.count()
		switch reply := s.script(request); {
		case reply.kind == hang:
			select {
			case <-r.Context().Done():
			case <-s.t.Context().Done():
			}
		case reply.kind == cut:
			send(w, "ping", "")
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		case reply.status != 0:
			d.refuse(w, reply)
		case reply.pieces != nil && d == shellScript{}:
			s.postpone(w, id, reply)
		case r.Context().Err() == nil:
			for i, window := range reply.windows {
				d.report(w.Header(), i, window)
			}
			s.deliver(d, w, r, id, reply)
		}
	}
}

func (s *Server) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	return s.requests
}

// charge makes neighbouring answers differ, so that a total cannot be right by
// counting one twice, and keeps them too small to cause compaction.
func (s *Server) charge(d dialect, id int, bulk int64) model.Tokens {
	n := int64(id % 100)
	tokens := model.Tokens{Input: 1000 + n + bulk, CacheRead: 200 + n, CacheWrite: 50 + n, Output: 10 + n}
	if d == (generate{}) { // which has no such count
		tokens.CacheWrite = 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served = s.served.Plus(tokens)
	return tokens
}

// send writes one server-sent event. Fields is a JSON fragment with a verb for
// each value, which is encoded.
func send(w http.ResponseWriter, event, fields string, values ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	if fields != "" {
		fields = "," + string(fill(fields, values...))
	}
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fields)
}

func sendError(w http.ResponseWriter, status int, body json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// fill puts the JSON of a value in the place of each %s.
func fill(template string, values ...any) json.RawMessage {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i] = encode(value)
	}
	return fmt.Appendf(nil, template, encoded...)
}

// content is a list of blocks, which both vendors also write as a bare string.
type content []block

type block struct {
	Type     string  `json:"type"`
	Text     string  `json:"text"`
	Content  content `json:"content"`
	Source   Image   `json:"source"`
	ImageURL string  `json:"image_url"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		texts = append(texts, b.Text)
	}
	return strings.Join(texts, "\n")
}

// isPrompt tells the user's words from what a host adds in the user's name.
func isPrompt(text string) bool {
	for _, opening := range []string{
		"<environment_context>", "<turn_aborted>", "<skill>", "# AGENTS.md instructions",
		"<session_context>", "<system-reminder>", "[Request interrupted", "Continue from where you left off.", "[Image: ",
	} {
		if strings.HasPrefix(strings.TrimSpace(text), opening) {
			return false
		}
	}
	return text != ""
}
