package larktest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// maxBody bounds the whole request, by the message's type.
var maxBody = map[string]int{"text": 150_000, "post": 30_000}

const outside = "the bot is not in the chat"

func (s *Server) send(r request) answer {
	var in struct {
		Chat    string `json:"receive_id"`
		Kind    string `json:"msg_type"`
		Content string `json:"content"`
		UUID    string `json:"uuid"`
	}
	switch {
	case !r.decode(&in) || r.URL.Query().Get("receive_id_type") != "chat_id" || in.Chat == "" || utf8.RuneCountInString(in.UUID) > 50:
		return refuse(99992402, "a field is invalid")
	case maxBody[in.Kind] == 0:
		return refuse(230001, "invalid msg_type")
	case len(r.body) > maxBody[in.Kind]:
		return refuse(230025, "the message is too long")
	case !s.joined[in.Chat]:
		return refuse(230002, outside)
	}
	m := &message{chat: in.Chat, sender: appID, kind: in.Kind}
	if !m.parse(in.Content) {
		return refuse(230001, "invalid content")
	}
	if first := s.uuids[in.UUID]; first != nil && s.clock().Sub(first.at) < time.Hour {
		return success(first.item())
	}
	if s.alter != nil {
		m.text = s.alter(m.text)
	}
	if in.UUID != "" {
		s.uuids[in.UUID] = m
	}
	return success(s.add(m).item())
}

func (s *Server) get(r request) answer {
	m := s.find(r.PathValue("id"))
	switch {
	case m == nil:
		return refuse(230001, "invalid message_id")
	case !s.joined[m.chat]:
		return refuse(230002, outside)
	}
	return success(struct {
		Items []item `json:"items"`
	}{[]item{m.item()}})
}

func (s *Server) list(r request) answer {
	query, valid := r.URL.Query(), true
	number := func(name string, absent int64) int64 {
		n, err := strconv.ParseInt(cmp.Or(query.Get(name), strconv.FormatInt(absent, 10)), 10, 64)
		valid = valid && err == nil
		return n
	}
	from, until, size := number("start_time", 0), number("end_time", math.MaxInt64), number("page_size", 20)
	chat, order := query.Get("container_id"), cmp.Or(query.Get("sort_type"), "ByCreateTimeAsc")
	switch {
	case !valid, size < 1, size > 50, chat == "", query.Get("container_id_type") != "chat",
		order != "ByCreateTimeAsc" && order != "ByCreateTimeDesc":
		return refuse(99992402, "a field is invalid")
	case !s.joined[chat]:
		return refuse(230002, outside)
	}
	found := slices.DeleteFunc(slices.Clone(s.messages), func(m *message) bool {
		return m.chat != chat || m.at.Unix() < from || m.at.Unix() > until
	})
	slices.SortStableFunc(found, func(a, b *message) int { return a.at.Compare(b.at) })
	if order == "ByCreateTimeDesc" {
		slices.Reverse(found)
	}
	return paged(found, query.Get("page_token"), int(size))
}

func paged(found []*message, token string, size int) answer {
	if token != "" {
		start := slices.IndexFunc(found, func(m *message) bool { return m.pageToken() == token })
		if start < 0 {
			return refuse(230001, "invalid page_token")
		}
		found = found[start:]
	}
	page := struct {
		More  bool   `json:"has_more"`
		Token string `json:"page_token,omitempty"`
		Items []item `json:"items"`
	}{Items: []item{}}
	if len(found) > size {
		page.More, page.Token, found = true, found[size].pageToken(), found[:size]
	}
	for _, m := range found {
		page.Items = append(page.Items, m.item())
	}
	return success(page)
}

// pageToken has the characters of base64 that a query must escape.
func (m *message) pageToken() string { return "+/" + m.id + "==" }
