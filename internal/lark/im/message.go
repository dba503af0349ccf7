package im

import (
	"encoding/json"
	"slices"
	"strings"

	"yomp/internal/model"
)

// Message is what Lark holds of one message.
type Message struct {
	ID, ChatID string
	ParentID   string // of the message that it replies to
	SenderID   string // a user's open id, or an app's id
	Ours       bool   // sent by this app
	FromUser   bool
	Aside      bool // it mentions somebody who is not known to be this app
	Deleted    bool
	At         model.Time
	Text       string // of a text or a post, and otherwise empty; a user's is trimmed and has no @-mentions
}

// Same reports whether got is a whole copy of what this app sent. Only white space at the
// ends may differ: Lark does not promise to keep a post's layout.
func Same(sent string, got Message) bool {
	sent = string([]rune(sent)) // as in JSON, each byte that is not UTF-8 becomes U+FFFD
	return got.Ours && !got.Deleted && strings.TrimSpace(got.Text) == strings.TrimSpace(sent)
}

// item is a message as Lark writes it.
type item struct {
	ID       string `json:"message_id"`
	ChatID   string `json:"chat_id"`
	ParentID string `json:"parent_id"`
	Type     string `json:"msg_type"`
	Created  int64  `json:"create_time,string"`
	Deleted  bool
	Sender   struct {
		ID   string
		Type string `json:"sender_type"`
	}
	Body     struct{ Content string }
	Mentions []struct{ Key, ID string }
}

func (it item) message(appID string) Message {
	m := Message{
		ID: it.ID, ChatID: it.ChatID, ParentID: it.ParentID, SenderID: it.Sender.ID,
		Ours:     it.Sender.Type == "app" && it.Sender.ID == appID,
		FromUser: it.Sender.Type == "user",
		Deleted:  it.Deleted,
		At:       model.Time(it.Created),
		Text:     it.text(),
	}
	for _, mention := range it.Mentions {
		m.Aside = m.Aside || mention.ID != appID
	}
	if m.FromUser {
		m.Text = it.withoutMentions(m.Text)
	}
	return m
}

// text is empty for content that cannot be read, so that one odd message does not hide a chat.
func (it item) text() string {
	var content struct {
		Text string
		post
	}
	if it.Deleted || json.Unmarshal([]byte(it.Body.Content), &content) != nil {
		return ""
	}
	switch it.Type {
	case "text":
		return content.Text
	case "post":
		return content.plain()
	}
	return ""
}

func (it item) withoutMentions(text string) string {
	keys := []string{"@_all"}
	for _, mention := range it.Mentions {
		if mention.Key != "" {
			keys = append(keys, mention.Key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) }) // @_user_10 before @_user_1
	for _, key := range keys {
		text = strings.ReplaceAll(strings.ReplaceAll(text, key+" ", ""), key, "")
	}
	return strings.TrimSpace(text)
}
