package im

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

const (
	timeout   = 10 * time.Second
	maxAnswer = 16 << 20 // twice a page of 50 texts of 150 KB
)

// exchange makes one request and decodes its answer. The SDK repeats only a dial that failed.
func (c *Client) exchange(ctx context.Context, request larkcore.ApiReq, token string, answer any) *Error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var dialled, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialled.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := larkcore.Request(ctx, &request, c.config, larkcore.WithTenantAccessToken(token))
	switch {
	case err == nil:
		return decode(response, answer)
	case connected.Load():
		return &Error{Kind: Lost, Cause: "No whole answer came from Lark", Fix: lookFirst}
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return &Error{Kind: Unreached, Cause: "Lark's certificate is not trusted", Fix: checkNetwork}
	case dialled.Load() || ctx.Err() != nil:
		return &Error{Kind: Unreached, Cause: "No connection to Lark could be made", Fix: checkNetwork}
	}
	return &Error{Kind: Refused, Cause: "The request to Lark is incomplete", Fix: "Check the app's id, secret and URL, and any message id."}
}

func decode(response *larkcore.ApiResp, answer any) *Error {
	var verdict struct {
		Code *int
		Msg  string
	}
	readable := json.Unmarshal(response.RawBody, &verdict) == nil && verdict.Code != nil
	switch {
	case readable && *verdict.Code != 0:
		return failure(response, *verdict.Code, verdict.Msg)
	case response.StatusCode != http.StatusOK:
		return failure(response, 0, "")
	case !readable || json.Unmarshal(response.RawBody, answer) != nil:
		return garbled()
	}
	return nil
}

// sender puts a request on the wire at most once, and bounds the answer, which the SDK reads whole.
type sender struct{ client *http.Client }

func newSender() sender {
	// net/http may resend on a reused connection, or when an HTTP/2 stream is reset.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(true)
	return sender{&http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (s sender) Do(request *http.Request) (*http.Response, error) {
	response, err := s.client.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}

// encodeOnly keeps the SDK from reading answers. On code 10012 it would post the secret again, unasked.
type encodeOnly struct{}

func (encodeOnly) Serialize(body any) ([]byte, error) { return json.Marshal(body) }
func (encodeOnly) Deserialize([]byte, any) error      { return nil }

// silent replaces the SDK's logger, which writes to standard output.
type silent struct{}

func (silent) Debug(context.Context, ...any) {}
func (silent) Info(context.Context, ...any)  {}
func (silent) Warn(context.Context, ...any)  {}
func (silent) Error(context.Context, ...any) {}
