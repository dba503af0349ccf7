package larktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	placeholder = regexp.MustCompile(`@_user_\d+`)
	atTag       = regexp.MustCompile(`<at user_id="[^"]*">[^<]*</at>`)
	styleTag    = regexp.MustCompile(`<[bius]>([^<]*)</[bius]>`)
)

type richText struct {
	Title   string      `json:"title"`
	Content [][]element `json:"content"`
}

type element struct {
	Tag   string   `json:"tag"`
	Text  string   `json:"text"`
	Style []string `json:"style"`
}

// parse takes the content that an app sent, and reports whether it is valid.
func (m *message) parse(content string) bool {
	var in struct {
		Text    string    `json:"text"`
		Chinese *richText `json:"zh_cn"`
		English *richText `json:"en_us"`
	}
	if json.Unmarshal([]byte(content), &in) != nil {
		return false
	}
	if m.kind == "text" {
		m.text = m.markup(in.Text)
		return in.Text != ""
	}
	post := cmp.Or(in.Chinese, in.English)
	if post == nil {
		return false
	}
	lines := make([]string, len(post.Content))
	for i, paragraph := range post.Content {
		for _, e := range paragraph {
			switch e.Tag {
			case "text", "a", "code_block":
				lines[i] += e.Text
			case "md":
				lines[i] += m.markup(e.Text)
			case "at":
				lines[i] += m.mention()
			default:
				return false
			}
		}
	}
	m.text = strings.Join(lines, "\n")
	return m.text != ""
}

// markup acts on tags: a mention is read back as a placeholder, and a style not at all.
func (m *message) markup(text string) string {
	return styleTag.ReplaceAllString(atTag.ReplaceAllStringFunc(text, func(string) string { return m.mention() }), "$1")
}

func (m *message) mention() string {
	key := fmt.Sprint("@_user_", len(m.mentions)+1)
	m.mentions = append(m.mentions, key)
	return key
}

// content is the message as it is read back. A post has lost its language, and since Lark does
// not promise the layout that was sent, each line is a paragraph.
func (m *message) content() string {
	var content any
	switch {
	case m.recalled:
		return "This message was recalled"
	case m.kind == "text":
		content = struct {
			Text string `json:"text"`
		}{m.text}
	default:
		var post richText
		for line := range strings.SplitSeq(m.text, "\n") {
			post.Content = append(post.Content, []element{{Tag: "text", Text: line, Style: []string{}}})
		}
		content = post
	}
	encoded, _ := json.Marshal(content) // neither type can fail
	return string(encoded)
}

type item struct {
	ID      string `json:"message_id"`
	Root    string `json:"root_id,omitempty"`
	Parent  string `json:"parent_id,omitempty"`
	Kind    string `json:"msg_type"`
	Created string `json:"create_time"`
	Changed string `json:"update_time"`
	Deleted bool   `json:"deleted"`
	Updated bool   `json:"updated"`
	Chat    string `json:"chat_id"`
	Sender  party  `json:"sender"`
	Body    struct {
		Content string `json:"content"`
	} `json:"body"`
	Mentions []party `json:"mentions,omitempty"`
}

// party is a sender, or someone who is mentioned.
type party struct {
	Key    string `json:"key,omitempty"`
	ID     string `json:"id"`
	IDType string `json:"id_type"`
	Type   string `json:"sender_type,omitempty"`
}

func (m *message) item() item {
	at := strconv.FormatInt(m.at.UnixMilli(), 10)
	it := item{ID: m.id, Root: m.root, Parent: m.parent, Kind: m.kind, Created: at, Changed: at, Deleted: m.recalled, Chat: m.chat}
	it.Sender = party{ID: m.sender, IDType: "open_id", Type: "user"}
	if m.sender == appID {
		it.Sender = party{ID: appID, IDType: "app_id", Type: "app"}
	}
	it.Body.Content = m.content()
	for _, key := range m.mentions {
		it.Mentions = append(it.Mentions, party{Key: key, ID: "ou_mentioned", IDType: "open_id"})
	}
	return it
}
