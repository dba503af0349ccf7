package larktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// These tests cover the rules that a correct client never meets.

const messages = "/open-apis/im/v1/messages"

func ask(t *testing.T, s *Server, token, method, path, body string) (a answer) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil {
		t.Fatal(err)
	}
	return a
}

func signIn(t *testing.T, s *Server) answer {
	return ask(t, s, "", http.MethodPost, "/open-apis/auth/v3/tenant_access_token/internal", fmt.Sprintf(`{"app_id":%q,"app_secret":%q}`, appID, s.secret))
}

func TestTokensOverlapAndExpire(t *testing.T) {
	s, start := New(t), time.Now()
	after := func(d time.Duration) answer {
		s.SetClock(func() time.Time { return start.Add(d) })
		return signIn(t, s)
	}
	use := func(token string) int {
		return ask(t, s, token, http.MethodGet, messages+"?container_id_type=chat&container_id="+Chat, "").Code
	}
	first, same, next := after(0), after(90*time.Minute), after(91*time.Minute)
	if first.Expire != 7200 || same.Token != first.Token || same.Expire != 1800 || next.Token == first.Token || use(first.Token) != 0 {
		t.Errorf("%+v, %+v, %+v", first, same, next)
	}
	after(2 * time.Hour)
	if got := [...]int{use(first.Token), use(next.Token), use("")}; got != [...]int{99991663, 0, 99991661} {
		t.Error(got)
	}
}

func TestMarkupActsInATextMessage(t *testing.T) {
	s := New(t)
	body := fmt.Sprintf(`{"receive_id":%q,"msg_type":"text","content":%q}`, Chat, `{"text":"<at user_id=\"all\"></at> <b>now</b>"}`)
	a := ask(t, s, signIn(t, s).Token, http.MethodPost, messages+"?receive_id_type=chat_id", body)
	if sent := s.Sent(Chat); len(sent) != 1 || sent[0] != "@_user_1 now" {
		t.Errorf("%+v, %q", a, sent)
	}
}

func TestABadListIsRefused(t *testing.T) {
	s := New(t)
	token := signIn(t, s).Token
	for _, query := range []string{"page_size=51", "page_size=0", "start_time=1.5", "sort_type=up", "page_token=x"} {
		if a := ask(t, s, token, http.MethodGet, messages+"?container_id_type=chat&container_id="+Chat+"&"+query, ""); a.Code == 0 {
			t.Errorf("%s was accepted", query)
		}
	}
}
