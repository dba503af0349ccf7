package im_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"yomp/internal/lark/im"
	"yomp/internal/model"
	"yomp/internal/testkit/larktest"
)

// failed checks an error's kind, and that it gives a cause and a fix but none of the secrets.
func failed(t *testing.T, err error, kind im.Kind, secrets ...string) *im.Error {
	t.Helper()
	e, ok := errors.AsType[*im.Error](err)
	if !ok || e.Kind != kind || e.Cause == "" || e.Fix == "" {
		t.Fatalf("got %#v, want %s", err, kind)
	}
	for _, secret := range secrets {
		if strings.Contains(e.Error(), secret) {
			t.Errorf("%q holds %q", e, secret)
		}
	}
	return e
}

func TestAFaultIsNeverRetried(t *testing.T) {
	for name, c := range map[string]struct {
		call  larktest.Call
		fault larktest.Fault
		kind  im.Kind
		sent  int
	}{
		"token limited":  {larktest.Token, larktest.Limit, im.Limited, 0},
		"token dropped":  {larktest.Token, larktest.DropResponse, im.Unreached, 0},
		"token failed":   {larktest.Token, larktest.Fail500, im.Unreached, 0},
		"limited":        {larktest.Send, larktest.Limit, im.Limited, 0},
		"request lost":   {larktest.Send, larktest.DropRequest, im.Lost, 0},
		"response lost":  {larktest.Send, larktest.DropResponse, im.Lost, 1},
		"server failed":  {larktest.Send, larktest.Fail500, im.Lost, 0},
		"scope withheld": {larktest.Send, larktest.Forbid, im.Refused, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ResetSeconds = 52
			calls := w.watch(c.call, c.fault)
			_, err := w.client.Send(t.Context(), chat, "u", "text")
			if e := failed(t, err, c.kind, w.App().Secret); (e.RetryAfter == 52*model.Second) != (c.kind == im.Limited) {
				t.Errorf("wait %s", e.RetryAfter)
			}
			if strings.Count(calls(), string(c.call)) != 1 || len(w.Sent(chat)) != c.sent {
				t.Errorf("%s; %q", calls(), w.Sent(chat))
			}
			w.Fault(nil)
			if w.send("u", "text"); len(w.Sent(chat)) != 1 {
				t.Errorf("after a repeat: %q", w.Sent(chat))
			}
		})
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	w := newWorld(t)
	app := w.App()
	for cause, c := range map[string]struct {
		app              im.App
		chat, uuid, text string
		code             int
	}{
		"id and secret":   {im.App{ID: app.ID, Secret: app.Secret + "x", URL: app.URL}, chat, "u", "text", 10014},
		"incomplete":      {im.App{ID: app.ID, URL: app.URL}, chat, "u", "text", 0},
		"is incomplete":   {im.App{ID: app.ID, Secret: app.Secret}, chat, "u", "text", 0},
		"not in the chat": {app, "oc_unknown", "u", "text", 230002},
		"too long":        {app, chat, "u", strings.Repeat("x", 30_000), 230025},
		"parameter":       {app, chat, strings.Repeat("u", 51), "text", 99992402},
	} {
		_, err := im.New(c.app).Send(t.Context(), c.chat, c.uuid, c.text)
		if e := failed(t, err, im.Refused, app.Secret); e.Code != c.code || !strings.Contains(e.Cause, cause) {
			t.Errorf("%s: %v", cause, e)
		}
	}
	for _, id := range []string{"", "om_unknown", "om/../?x"} {
		_, err := w.client.Get(t.Context(), id)
		_ = failed(t, err, im.Refused)
	}
}

func TestNoConnectionProvesNothingWasDone(t *testing.T) {
	server := httptest.NewServer(withToken(7200, reply(200, `{"code":0,"data":{"message_id":"om_1"}}`)))
	client := im.New(im.App{ID: "cli_1", Secret: secret, URL: server.URL + "/"})
	if _, err := client.Send(t.Context(), chat, "a", "text"); err != nil {
		t.Fatal(err)
	}
	server.Close()
	_, err := client.Send(t.Context(), chat, "b", "text")
	_ = failed(t, err, im.Unreached, secret, token)
}

func TestGivingUpIsLostOnlyOnceSent(t *testing.T) {
	w := newWorld(t)
	w.send("", "for a token")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.Fault(func(larktest.Call) larktest.Fault {
		cancel()
		<-t.Context().Done()
		return larktest.DropRequest
	})
	for _, kind := range []im.Kind{im.Lost, im.Unreached} {
		_, err := w.client.Send(ctx, chat, "u", "text")
		_ = failed(t, err, kind)
	}
}

func TestARefusedTokenIsReplacedOnlyOnce(t *testing.T) {
	w := newWorld(t)
	calls := make(chan larktest.Call, 10)
	w.Fault(func(call larktest.Call) larktest.Fault {
		calls <- call
		w.ExpireTokens()
		return larktest.None
	})
	_, err := w.client.Send(t.Context(), chat, "u", "text")
	if e := failed(t, err, im.Unreached); len(calls) != 4 || w.Sent(chat) != nil {
		t.Errorf("%d calls, %q, %v", len(calls), w.Sent(chat), e)
	}
}
