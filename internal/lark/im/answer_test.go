package im_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"yomp/internal/lark/im"
	"yomp/internal/model"
)

// These tests give the answers that larktest does not: rare ones, and broken ones.

const secret, token = "the-secret", "t-the-token"

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func withToken(seconds int, rest http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/open-apis/auth/v3/tenant_access_token/internal", reply(200, fmt.Sprintf(`{"code":0,"tenant_access_token":%q,"expire":%d}`, token, seconds)))
	mux.Handle("/", rest)
	return mux
}

// serve counts requests, those for a token among them.
func serve(t *testing.T, handler http.Handler) (*im.Client, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return im.New(im.App{ID: "cli_1", Secret: secret, URL: server.URL}), &requests
}

func answering(t *testing.T, status int, body string) (*im.Client, *atomic.Int32) {
	return serve(t, withToken(7200, reply(status, body)))
}

func TestOnlyAClearAnswerProvesAnything(t *testing.T) {
	code := func(n int) string { return fmt.Sprintf(`{"code":%d,"msg":"%s %s"}`, n, secret, token) }
	const sent = `{"code":0,"data":{"message_id":"om_1"}}`
	for name, c := range map[string]struct {
		status int
		body   string
		kind   im.Kind
	}{
		"the chat's limit":  {400, code(230020), im.Limited},
		"an old limit":      {400, code(99991400), im.Limited},
		"a bare limit":      {429, "slow down", im.Limited},
		"the month's quota": {429, code(99991403), im.Refused},
		"an audit":          {400, code(230028), im.Refused},
		"a new refusal":     {400, code(239999), im.Refused},
		"an app ticket":     {400, code(10012), im.Refused},
		"being sent":        {400, code(230049), im.Lost},
		"an internal code":  {400, code(2200), im.Lost},
		"an internal text":  {400, `{"code":230001,"msg":"Internal Error"}`, im.Lost},
		"a new code":        {200, code(239999), im.Lost},
		"a gateway":         {504, token, im.Lost},
		"a redirect":        {307, "", im.Lost},
		"a page":            {200, "<html>" + token, im.Lost},
		"no code":           {200, `{"data":{"message_id":"om_1"}}`, im.Lost},
		"no id":             {200, code(0), im.Lost},
		"too much":          {200, sent + strings.Repeat(" ", 16<<20), im.Lost},
	} {
		t.Run(name, func(t *testing.T) {
			client, requests := answering(t, c.status, c.body)
			_, err := client.Send(t.Context(), chat, "u", "text")
			if e := failed(t, err, c.kind, secret, token); requests.Load() != 2 || (e.RetryAfter == model.Second) != (c.kind == im.Limited) {
				t.Errorf("%d requests, wait %s", requests.Load(), e.RetryAfter)
			}
		})
	}
}

func TestABrokenListIsNoEmptyChat(t *testing.T) {
	for _, data := range []string{`null`, `{"has_more":true}`, `{"has_more":true,"page_token":"again"}`, `{"items":7}`} {
		client, _ := answering(t, 200, `{"code":0,"data":`+data+`}`)
		_, err := client.List(t.Context(), chat, 0)
		_ = failed(t, err, im.Lost)
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	for seconds, want := range map[int]int32{7200: 3, 60: 4} {
		client, requests := serve(t, withToken(seconds, reply(200, `{"code":0,"data":{}}`)))
		for range 2 {
			if _, err := client.List(t.Context(), chat, 0); err != nil {
				t.Fatal(err)
			}
		}
		if requests.Load() != want {
			t.Errorf("a token for %d s: %d requests", seconds, requests.Load())
		}
	}
}

func TestContentIsReadAsPlainText(t *testing.T) {
	const rich = `{"title":"Plan","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":"see ","style":["bold"]},
		{"tag":"a","text":"example.com","href":"http://example.com"}],[],[{"tag":"code_block","text":"a\nb"}]]}`
	for _, c := range []struct{ kind, content, want string }{
		{"post", rich, "Plan\nsee example.com\n\na\nb"},
		{"hongbao", `{"text":"a gift"}`, ""},
		{"text", "not JSON", ""},
	} {
		client, _ := answering(t, 200, fmt.Sprintf(`{"code":0,"data":{"items":[{"message_id":"om_inner"},
			{"message_id":"om_1","msg_type":%q,"sender":{"id":"cli_2","sender_type":"app"},"body":{"content":%q}}]}}`, c.kind, c.content))
		if got, err := client.Get(t.Context(), "om_1"); err != nil || got != (im.Message{ID: "om_1", SenderID: "cli_2", Text: c.want}) {
			t.Errorf("%s: %+v, %v", c.kind, got, err)
		}
	}
}

func TestADeletedMessageIsNoError(t *testing.T) {
	client, _ := answering(t, 400, `{"code":230110}`)
	if got, err := client.Get(t.Context(), "om_1"); err != nil || got != (im.Message{ID: "om_1", Deleted: true}) {
		t.Errorf("%+v, %v", got, err)
	}
}
