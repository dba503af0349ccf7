// Package larktest serves the part of Lark's API that yomp uses, as Lark documents it.
// It shares no encoding with the client, so that a misreading in one shows against the other.
//
// Rate limits come only from Fault, since a test's clock may stand still.
package larktest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/lark/im"
)

// Chat is the group that the bot is in from the start.
const Chat = "oc_0123456789abcdef0123456789abcdef"

const appID = "cli_0123456789abcdef"

// Server is one tenant with one app. Its methods are safe for concurrent use.
type Server struct {
	URL          string
	ResetSeconds int // what Limit tells a client to wait; set it while no request is under way

	t      testing.TB
	secret string

	mu       sync.Mutex
	clock    func() time.Time
	fault    func(Call) Fault
	alter    func(string) string
	tokens   map[string]time.Time // when each expires
	newest   string               // of the tokens
	joined   map[string]bool
	messages []*message
	uuids    map[string]*message
}

// New serves on loopback until the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		ResetSeconds: 1, t: t, secret: rand.Text(), clock: time.Now,
		tokens: map[string]time.Time{}, joined: map[string]bool{Chat: true}, uuids: map[string]*message{},
	}
	mux := http.NewServeMux()
	mux.Handle("POST /open-apis/auth/v3/tenant_access_token/internal", s.handler(Token, s.issue))
	mux.Handle("POST /open-apis/im/v1/messages", s.handler(Send, s.send))
	mux.Handle("GET /open-apis/im/v1/messages/{id}", s.handler(Get, s.get))
	mux.Handle("GET /open-apis/im/v1/messages", s.handler(List, s.list))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// App is what a client needs to use this server.
func (s *Server) App() im.App { return im.App{ID: appID, Secret: s.secret, URL: s.URL} }

// SetClock sets what dates messages, and ages tokens and uuids. The clock must not call the Server.
func (s *Server) SetClock(clock func() time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = clock
}

type request struct {
	*http.Request
	body []byte
}

// decode reads a body that is declared to be JSON.
func (r request) decode(into any) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") && json.Unmarshal(r.body, into) == nil
}

type answer struct {
	status int
	Code   int    `json:"code"`
	Msg    string `json:"msg"`
	Data   any    `json:"data,omitempty"`
	Token  string `json:"tenant_access_token,omitempty"`
	Expire int    `json:"expire,omitempty"`
}

func success(data any) answer { return answer{status: http.StatusOK, Msg: "success", Data: data} }

func refuse(code int, why string) answer {
	return answer{status: http.StatusBadRequest, Code: code, Msg: why}
}

func (s *Server) handler(call Call, serve func(request) answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		fault := s.faultFor(call)
		a, stopped := s.stop(fault, w.Header())
		if !stopped {
			a = s.admit(call, request{r, body}, serve)
		}
		if fault == DropRequest || fault == DropResponse {
			panic(http.ErrAbortHandler) // which closes the connection, and logs nothing
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(a.status)
		_ = json.NewEncoder(w).Encode(a)
	}
}
