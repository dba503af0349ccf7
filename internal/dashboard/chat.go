package dashboard

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"yomp/internal/app"
	"yomp/internal/chat"
	"yomp/internal/delegation"
	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// hit is a row of the list of conversations, or of a search.
type hit struct {
	URL, Text, With, Project string
	At                       model.Time
	Replying                 bool
}

func chatURL(p *project, id string) string { return "/chat/" + p.ID + "/" + id }

func conversations(v *visit) error {
	if v.Form.Get("do") == "send" {
		projectID, goalID, _ := strings.Cut(v.Form.Get("with"), "/")
		i := slices.IndexFunc(v.Projects, func(p *project) bool { return p.ID == projectID })
		if i < 0 {
			return errNoPage
		}
		by := v.site.By
		by.GoalID = goalID
		if sent, _ := write[chat.One](v, v.Projects[i].Env, by, "chat send", v.message("host")); sent != nil {
			return v.redirect(chatURL(v.Projects[i], sent.Message.ConversationID))
		}
	}
	var hits []hit
	for _, p := range v.Projects {
		if p.Failure != nil || !p.DB.Refresh() {
			continue
		}
		found, err := v.hits(p, strings.TrimSpace(v.Query("q")))
		if err != nil {
			return err
		}
		hits = append(hits, found...)
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.At, a.At) })
	return v.draw("conversations", v.t("Conversations"), hits)
}

// hits are a project's conversations or, with a query, the messages and requests that match.
func (v *visit) hits(p *project, query string) (hits []hit, err error) {
	if query == "" {
		list, _, err := app.Ask[chat.List](v.r.Context(), p.Env, v.site.By, "chat list", nil)
		for _, c := range model.Known(list).Conversations {
			hits = append(hits, hit{chatURL(p, c.ID), c.Title, cmp.Or(c.GoalID, v.label(model.Steward)), p.Name, c.UpdatedAt, c.ReplyID != ""})
		}
		return hits, err
	}
	found, _, err := app.Ask[chat.Found](v.r.Context(), p.Env, v.site.By, "chat search", url.Values{"query": {query}})
	for _, m := range model.Known(found).Messages {
		hits = append(hits, hit{URL: fmt.Sprintf("%s?before=%d#message-%s", chatURL(p, m.ConversationID), m.Seq+20, m.ID), Text: m.Text, Project: p.Name, At: m.At})
	}
	for _, r := range model.Known(found).Requests {
		to := goalURL(p.Project, r.GoalID) + "/todos/" + r.ID
		if r.DeliveredAt == 0 {
			to = map[bool]string{true: chatURL(p, r.ConversationID), false: goalURL(p.Project, r.GoalID)}[r.ConversationID != ""]
		}
		hits = append(hits, hit{URL: to, Text: r.Brief.Purpose, With: v.label(model.KindRequest) + " → " + r.AgentID, Project: p.Name, At: r.CreatedAt})
	}
	return hits, err
}

// message is the composer's text and files, with some further fields. Its client id makes a second submit harmless.
func (v *visit) message(further ...string) url.Values {
	input := v.given(append(further, "text", "client_id")...)
	for _, header := range model.Known(v.r.MultipartForm).File["attach"] {
		var content []byte
		if file, err := header.Open(); err == nil { // the form is in memory
			content, _ = io.ReadAll(file)
		}
		upload, _ := json.Marshal(op.Upload{Name: header.Filename, MediaType: header.Header.Get("Content-Type"), Base64: base64.StdEncoding.EncodeToString(content)})
		input.Add("attach", string(upload))
	}
	return input
}

type conversationPage struct {
	*chat.Transcript
	Project *project
}

func conversation(v *visit) error {
	id, do := v.r.PathValue("id"), v.Form.Get("do")
	input := v.given("message_id", "reply_id", "request_id")
	if do == "send" || do == "steer" {
		input = v.message()
	}
	input.Set("conversation_id", id)
	switch {
	case do == "steer" && input.Has("attach"):
		v.refuse(model.Errorf(model.Invalid, "A steer takes no attachments.").Then("Send them in a message of their own."))
	case do == "retry" || do == "resume":
		if one, _ := act[delegation.One](v, map[string]string{"retry": "inbox retry", "resume": "delegation resume"}[do], input); one != nil && id == "-" {
			return v.redirect(goalURL(v.within.Project, one.Request.GoalID) + "/todos/" + one.Request.ID)
		}
	case slices.Contains([]string{"send", "steer", "interrupt", "cancel", "confirm", "dismiss"}, do):
		act[chat.One](v, "chat "+do, input)
	}
	switch {
	case id == "-": // a request's own page has no conversation
		return cmp.Or(v.Problem, errNoPage)
	case do != "" && v.Problem == nil:
		return v.redirect(v.Path())
	}
	shown, err := read[chat.Transcript](v, "chat show", "conversation_id", id, "before", v.Query("before"))
	if err != nil {
		return err
	}
	return v.draw("conversation", shown.Conversation.Title, conversationPage{shown, v.within})
}

// streamReply sends a reply's text from its start, each piece as a JSON string.
func streamReply(v *visit) error {
	shown, err := read[chat.Transcript](v, "chat show", "conversation_id", v.r.PathValue("id"), "limit", "0")
	if err != nil {
		return err
	}
	if shown.Conversation.ReplyID != v.r.PathValue("message") {
		v.w.WriteHeader(http.StatusNoContent) // which tells a browser not to come back
		return nil
	}
	v.w.Header().Set("Content-Type", "text/event-stream")
	flush := http.NewResponseController(v.w).Flush
	_ = flush()
	_ = chat.Follow(v.r.Context(), v.within.Env, shown.Conversation.ReplyID, func(text string) error { // it ends when the reader goes
		piece, _ := json.Marshal(plain(text))
		_, err := fmt.Fprintf(v.w, "data: %s\n\n", piece)
		return cmp.Or(err, flush())
	})
	return nil
}

// attachmentPage gives a file byte for byte or, with preview, shows its text.
func attachmentPage(v *visit) error {
	file, err := read[chat.File](v, "chat attachment", "message_id", v.r.PathValue("message"), "name", v.Query("name"))
	if err != nil {
		return err
	}
	if v.Query("preview") != "" && !file.Image() {
		return v.draw("attachment", file.Name, string(file.Content))
	}
	return v.download(file.Name, file.MediaType, func(w io.Writer, _ git.Repo) error {
		_, err := w.Write(file.Content)
		return err
	})
}

func downloadOutput(v *visit) error {
	one, err := read[delegation.One](v, "delegation read", "request_id", v.r.PathValue("request"))
	if err != nil {
		return err
	}
	return v.download(path.Base(v.Query("path")), "application/octet-stream", func(w io.Writer, _ git.Repo) error {
		var content []byte
		err := v.within.DB.Read(v.r.Context(), func(tx *store.Tx) (err error) {
			content, err = delegation.Output(tx, one.Request, v.Query("path"))
			return err
		})
		if err == nil {
			_, err = w.Write(content)
		}
		return err
	})
}
