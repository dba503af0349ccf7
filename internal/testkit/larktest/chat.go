package larktest

import (
	"fmt"
	"slices"
	"time"
)

type message struct {
	id, chat, root, parent string
	sender                 string // appID, or a user's open id
	kind, text             string
	mentions               []string // the placeholders in text
	at                     time.Time
	recalled               bool
}

// Join puts the bot in another chat.
func (s *Server) Join(chatID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined[chatID] = true
}

// Say adds a user's text message. A placeholder in it, such as @_user_1, is a mention.
func (s *Server) Say(chatID, openID, text string) (messageID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(said(chatID, openID, text)).id
}

// ReplyTo is Say, in answer to a message.
func (s *Server) ReplyTo(parentID, openID, text string) (messageID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := s.mustFind(parentID)
	m := said(parent.chat, openID, text)
	if m.parent, m.root = parent.id, parent.root; m.root == "" {
		m.root = parent.id
	}
	return s.add(m).id
}

// Recall takes a message back, as its sender or an administrator may.
func (s *Server) Recall(messageID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mustFind(messageID).recalled = true
}

// Sent is the text of each message that the app has put in a chat, in order and as stored.
func (s *Server) Sent(chatID string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var texts []string
	for _, m := range s.messages {
		if m.chat == chatID && m.sender == appID {
			texts = append(texts, m.text)
		}
	}
	return texts
}

// Alter changes what is stored of the app's messages from now on; nil ends that.
// The function must not call the Server.
func (s *Server) Alter(change func(text string) string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alter = change
}

func said(chatID, openID, text string) *message {
	return &message{chat: chatID, sender: openID, kind: "text", text: text, mentions: placeholder.FindAllString(text, -1)}
}

func (s *Server) add(m *message) *message {
	m.id, m.at = fmt.Sprintf("om_%032x", len(s.messages)+1), s.clock()
	s.messages = append(s.messages, m)
	return m
}

func (s *Server) find(id string) *message {
	if i := slices.IndexFunc(s.messages, func(m *message) bool { return m.id == id }); i >= 0 {
		return s.messages[i]
	}
	return nil
}

// mustFind fails the test without stopping it, since it may not be on the test's goroutine.
func (s *Server) mustFind(id string) *message {
	if m := s.find(id); m != nil {
		return m
	}
	s.t.Errorf("larktest has no message %q", id)
	return &message{}
}
