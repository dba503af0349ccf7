package im

import (
	"context"
	"net/http"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"yomp/internal/model"
)

// renewAhead is within a token's last half hour, before which Lark would return the same one.
const renewAhead = 5 * model.Minute

// token is kept by its Client. The SDK's own cache is global, takes no account of the URL,
// and keeps a token that Lark has refused.
type token struct {
	value   string
	renewAt model.Time
}

// call makes a request as the app. A refused token proves that nothing was done, so it tries once more.
func (c *Client) call(ctx context.Context, request larkcore.ApiReq, answer any) (err *Error) {
	request.SupportedAccessTokenTypes = []larkcore.AccessTokenType{larkcore.AccessTokenTypeTenant}
	for range 2 {
		var held *token
		if held, err = c.signIn(ctx); err != nil {
			return err
		}
		if err = c.exchange(ctx, request, held.value, answer); err == nil || !staleToken(err.Code) {
			return err
		}
		c.token.CompareAndSwap(held, nil)
	}
	return err
}

// signIn takes no lock: callers that ask at once get the same token, and none waits on another's request.
func (c *Client) signIn(ctx context.Context) (*token, *Error) {
	now := model.At(time.Now())
	if held := c.token.Load(); held != nil && now < held.renewAt {
		return held, nil
	}
	var answer struct {
		Token   string `json:"tenant_access_token"`
		Seconds int64  `json:"expire"`
	}
	err := c.exchange(ctx, larkcore.ApiReq{
		HttpMethod: http.MethodPost,
		ApiPath:    larkcore.TenantAccessTokenInternalUrlPath,
		Body:       larkcore.SelfBuiltTenantAccessTokenReq{AppID: c.config.AppId, AppSecret: c.config.AppSecret},
	}, "", &answer)
	if err == nil && answer.Token == "" {
		err = garbled()
	}
	if err != nil {
		if err.Kind == Lost { // the request that needed the token was never made
			err.Kind, err.Fix = Unreached, checkNetwork
		}
		return nil, err
	}
	fresh := &token{answer.Token, now.Add(model.Duration(answer.Seconds)*model.Second - renewAhead)}
	c.token.Store(fresh)
	return fresh, nil
}
