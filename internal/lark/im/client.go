// Package im sends and reads the messages of one Lark or Feishu app.
// The SDK's core makes the requests. Tokens, retries and the meaning of a failure are decided here.
package im

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"yomp/internal/model"
)

// Window is the time in which Lark drops a repeat of a uuid.
const Window = model.Hour

const messagesPath = "/open-apis/im/v1/messages"

// App is a custom app with a bot.
type App struct {
	ID, Secret string
	URL        string // https://open.feishu.cn or https://open.larksuite.com
}

// Client acts as one App, and is safe for concurrent use. Each error that it returns is an *Error.
type Client struct {
	config *larkcore.Config
	token  atomic.Pointer[token]
}

// New does no I/O.
func New(app App) *Client {
	return &Client{config: &larkcore.Config{
		AppId:        app.ID,
		AppSecret:    app.Secret,
		BaseUrl:      strings.TrimRight(app.URL, "/"),
		HttpClient:   newSender(),
		Logger:       silent{},
		Serializable: encodeOnly{},
	}}
}

// CheckID refuses what cannot be an id of the kind that starts with prefix.
func CheckID(id, prefix string) error {
	rest, found := strings.CutPrefix(id, prefix)
	if !found || rest == "" || len(id) > 56 || strings.Trim(strings.ToLower(rest), "0123456789abcdefghijklmnopqrstuvwxyz_-") != "" {
		return model.Errorf(model.Invalid, "That is not an id that starts with %s.", prefix).Then("Copy it whole from Lark.")
	}
	return nil
}

// SignIn shows whether Lark accepts the App.
func (c *Client) SignIn(ctx context.Context) error {
	if _, err := c.signIn(ctx); err != nil {
		return err
	}
	return nil
}

// Send posts text that stays text. It makes one request, and a second only if Lark refused the
// first one's token. The uuid has at most 50 characters.
func (c *Client) Send(ctx context.Context, chatID, uuid, text string) (messageID string, err error) {
	var answer struct{ Data item }
	if err := c.call(ctx, larkcore.ApiReq{
		HttpMethod:  http.MethodPost,
		ApiPath:     messagesPath,
		QueryParams: larkcore.QueryParams{"receive_id_type": {"chat_id"}},
		Body:        outgoing{Chat: chatID, UUID: uuid, Type: "post", Content: asPost(text)},
	}, &answer); err != nil {
		return "", err
	}
	if answer.Data.ID == "" {
		return "", garbled()
	}
	return answer.Data.ID, nil
}

// Get reads one message. Of a deleted one, Lark may tell nothing else.
func (c *Client) Get(ctx context.Context, messageID string) (Message, error) {
	var answer struct{ Data page }
	switch err := c.call(ctx, larkcore.ApiReq{
		HttpMethod: http.MethodGet,
		ApiPath:    messagesPath + "/:id",
		PathParams: larkcore.PathParams{"id": messageID},
	}, &answer); {
	case err != nil && err.Code == codeDeleted:
		return Message{ID: messageID, Deleted: true}, nil
	case err != nil:
		return Message{}, err
	}
	for _, it := range answer.Data.Items { // a forwarded bundle comes with the messages in it
		if it.ID == messageID {
			return it.message(c.config.AppId), nil
		}
	}
	return Message{}, garbled()
}

// List reads all of a chat's messages from since on, by Lark's clock, oldest first.
// Lark leaves out the replies inside a group's threads.
func (c *Client) List(ctx context.Context, chatID string, since model.Time) ([]Message, error) {
	query := larkcore.QueryParams{
		"container_id_type": {"chat"},
		"container_id":      {chatID},
		"sort_type":         {"ByCreateTimeAsc"},
		"page_size":         {"50"},
	}
	if since > 0 {
		query.Set("start_time", strconv.FormatInt(since.Std().Unix(), 10))
	}
	var messages []Message
	for asked := map[string]bool{"": true}; ; {
		var answer struct{ Data *page }
		if err := c.call(ctx, larkcore.ApiReq{HttpMethod: http.MethodGet, ApiPath: messagesPath, QueryParams: query}, &answer); err != nil {
			return nil, err
		}
		// A broken answer must not read as an empty chat, nor page for ever.
		if answer.Data == nil || answer.Data.More && asked[answer.Data.Next] {
			return nil, garbled()
		}
		for _, it := range answer.Data.Items {
			if m := it.message(c.config.AppId); m.At >= since { // start_time is in whole seconds
				messages = append(messages, m)
			}
		}
		if !answer.Data.More {
			return messages, nil
		}
		asked[answer.Data.Next] = true
		query.Set("page_token", answer.Data.Next)
	}
}

type outgoing struct {
	Chat    string `json:"receive_id"`
	UUID    string `json:"uuid,omitempty"`
	Type    string `json:"msg_type"`
	Content string `json:"content"`
}

type page struct {
	Items []item `json:"items"`
	More  bool   `json:"has_more"`
	Next  string `json:"page_token"`
}
