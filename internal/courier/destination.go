package courier

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"yomp/internal/chat"
	"yomp/internal/lark/im"
	"yomp/internal/model"
	"yomp/internal/notice"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Destination is chat:ID, file:PATH, lark:ID or a target for notices. It may hold a secret, which it never shows.
type Destination string

// The kinds of Destination, besides the targets for notices.
const (
	ToChat = "chat"
	ToFile = "file"
	ToLark = "lark"
)

// Cut gives the kind, and the address after it.
func (d Destination) Cut() (kind, address string) {
	kind, address, _ = strings.Cut(strings.TrimSpace(string(d)), ":")
	return strings.ToLower(kind), strings.TrimSpace(address)
}

// Shown names the Destination for people.
func (d Destination) Shown() string {
	if kind, _ := d.Cut(); d == "" || kind == ToChat || kind == ToFile || kind == ToLark {
		return string(d)
	}
	return notice.Redact(string(d))
}

// Markdown reports whether the Destination wants that, and not plain text.
func (d Destination) Markdown() bool {
	kind, path := d.Cut()
	return kind == ToFile && !strings.EqualFold(filepath.Ext(path), ".txt")
}

// Dated gives a Destination that is a folder a file within it.
func (d Destination) Dated(name string) Destination {
	if kind, path := d.Cut(); kind == ToFile && os.IsPathSeparator(path[len(path)-1]) {
		return d + Destination(name+".md")
	}
	return d
}

// Resolve checks a Destination as the owner typed it, and completes it. A chat with no id is a new conversation, so titled.
func Resolve(tx *store.Tx, env op.Env, typed Destination, goalID, title string) (Destination, error) {
	kind, address := typed.Cut()
	var err error
	switch kind {
	case ToChat:
		if address == "" {
			address = chat.Start(tx, goalID, title)
		} else {
			address, err = chat.Find(tx, address)
		}
	case ToFile:
		address, err = resolvePath(env, address)
	case ToLark:
		address, err = resolveChat(tx, env, address)
	case "http", "https", "slack", "ntfy", "command", "desktop":
		return Destination(strings.TrimSpace(string(typed))), notice.Validate(string(typed))
	default:
		err = model.Errorf(model.Invalid, "That is not a destination.").Then("Give chat, chat:ID, file:PATH, lark, lark:CHAT_ID, an http(s) URL, slack:URL, ntfy:URL, command:CMD or desktop.")
	}
	return Destination(kind + ":" + address), err
}

// outlet makes one attempt at a Destination, and remembers what its send was told.
type outlet interface {
	send(ctx context.Context, p part)
	// readBack must also work where no send came before it.
	readBack(ctx context.Context, p part) finding
}

func (d Destination) open(env op.Env) outlet {
	switch kind, address := d.Cut(); kind {
	case ToChat:
		return &conversation{db: env.DB, id: address}
	case ToFile:
		return &file{path: address}
	case ToLark:
		return &larkChat{env: env, id: address}
	}
	return &channel{target: string(d)}
}

func (d Destination) split(body string) []string {
	switch kind, _ := d.Cut(); kind {
	case ToChat, ToFile:
		return []string{body}
	case ToLark:
		return im.Split(body, longestHeading)
	}
	return notice.Split(string(d), body)
}
