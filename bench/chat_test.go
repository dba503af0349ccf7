package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"yomp/internal/store"
)

// BenchmarkConversation opens a conversation of 5,000 messages of about 1 KB, and follows a reply in it.
func BenchmarkConversation(b *testing.B) {
	p := newProject(b)
	pipe := filepath.Join(b.TempDir(), "pipe")
	p.exec(b, "mkfifo", pipe)
	p.exec(b, p.yomp, "goal", "create", "Port")
	var sent struct {
		Message struct {
			ConversationID string `json:"conversation_id"`
		}
	}
	if err := json.Unmarshal(p.exec(b, p.yomp, "chat", "send", "Begin", "--agent-cmd", "cat "+pipe, "--format", "json"), &sent); err != nil {
		b.Fatal(err)
	}
	id := sent.Message.ConversationID
	p.addMessages(b, id, 5000)
	s := p.serve(b)
	host, err := os.OpenFile(pipe, os.O_WRONLY, 0) // it opens once the reply is under way
	if err != nil {
		b.Fatal(err)
	}
	defer host.Close()
	page := regexp.MustCompile(`/chat/\w+/` + id).FindString(string(s.fetch(b, http.MethodGet, "/chat", nil)))

	for name, open := range map[string]func(*testing.B) []byte{
		"page":   func(b *testing.B) []byte { return s.fetch(b, http.MethodGet, page, nil) },
		"search": func(b *testing.B) []byte { return s.fetch(b, http.MethodGet, "/chat?q=message+4999", nil) },
		"cli":    func(b *testing.B) []byte { return p.exec(b, p.yomp, "chat", "show", id) },
	} {
		b.Run(name, func(b *testing.B) {
			var t timings
			for b.Loop() {
				t.measure(func() {
					if !bytes.Contains(open(b), []byte("message 4999")) {
						b.Fatal("the last message is not shown")
					}
				})
			}
			t.report(b)
		})
	}

	// From the host's output to the event that a page appends.
	b.Run("stream", func(b *testing.B) {
		stream := s.open(b, http.MethodGet, regexp.MustCompile(page+`/stream/\w+`).FindString(string(s.fetch(b, http.MethodGet, page, nil))), nil)
		defer stream.Close()
		events := bufio.NewScanner(stream)
		var t timings
		for b.Loop() {
			piece := fmt.Sprint("piece ", len(t), ".")
			time.Sleep(time.Duration(len(t)%13) * time.Millisecond) // so as not to fall in step with the server
			t.measure(func() {
				fmt.Fprintln(host, piece)
				for !strings.Contains(events.Text(), piece) {
					if !events.Scan() {
						b.Fatal("the stream ended")
					}
				}
			})
		}
		t.report(b)
	})
}

// addMessages writes a past straight into the store, since 2,500 launches would take minutes.
func (p project) addMessages(b *testing.B, id string, count int) {
	db := store.Open(filepath.Join(p.dir, ".git", "yomp"), "")
	defer db.Close()
	err := db.Write(b.Context(), func(tx *store.Tx) error {
		for i := range count {
			role, status := "person", "sent"
			if i%2 == 1 {
				role, status = "reply", "complete"
			}
			tx.Exec(`INSERT INTO messages (message_id, conversation_id, seq, role, status, at, text, folded, partial, failure, usage, attachments, card, reply_id, client_id, told)
				SELECT $1, conversation_id, $2, $3, $4, at, $5, $5, partial, failure, usage, attachments, card, reply_id, client_id, told FROM messages WHERE status = 'queued'`,
				fmt.Sprintf("past%06d", i), i+2, role, status, fmt.Sprint("message ", i, strings.Repeat(" about the reader", 60)))
		}
		tx.Exec(`UPDATE conversations SET seq = $1 WHERE conversation_id = $2`, count+2, id)
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}
