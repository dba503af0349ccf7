package larktest

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

// ExpireTokens makes every token so far invalid.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// issue repeats the newest token until its last half hour. Lark refuses here with status 200.
func (s *Server) issue(r request) answer {
	var in struct {
		ID     string `json:"app_id"`
		Secret string `json:"app_secret"`
	}
	switch {
	case !r.decode(&in) || in.ID != appID || in.Secret == "":
		return answer{status: http.StatusOK, Code: 10003, Msg: "invalid parameter"}
	case in.Secret != s.secret:
		return answer{status: http.StatusOK, Code: 10014, Msg: "wrong secret"}
	}
	now := s.clock()
	if s.tokens[s.newest].Sub(now) < 30*time.Minute {
		s.newest = "t-" + rand.Text()
		s.tokens[s.newest] = now.Add(2 * time.Hour)
	}
	return answer{status: http.StatusOK, Msg: "ok", Token: s.newest, Expire: int(s.tokens[s.newest].Sub(now).Seconds())}
}

// admit serves a call under the lock, if it has the token that it needs.
func (s *Server) admit(call Call, r request, serve func(request) answer) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	token, given := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case call == Token:
	case !given:
		return refuse(99991661, "no token")
	case !s.clock().Before(s.tokens[token]):
		return refuse(99991663, "invalid token")
	}
	return serve(r)
}
