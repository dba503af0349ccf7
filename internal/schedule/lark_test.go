package schedule_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/testkit/larktest"
)

const boss, colleague, stranger = "ou_boss", "ou_colleague", "ou_stranger"

// relay is what serve does for Lark over the next while. It gives the messages that the chat got.
func (w *world) relay() []string {
	w.Helper()
	before := len(w.lark.Sent(w.chat))
	for range 3 {
		w.pass(40 * model.Second)
		w.survive(func() error {
			_, err := w.bridge.Tend(w.Context())
			return err
		})
	}
	return w.lark.Sent(w.chat)[before:]
}

func (w *world) gateStatus(id string) string {
	gate := w.must("", "gate list", args{"gate_id": id}).Gates[0]
	return strings.TrimSpace(string(gate.Status) + " " + gate.Note)
}

func TestOnlyTheBoundOwnerAnswersAGateInLark(t *testing.T) {
	withEachCrash(t, func(w *world) {
		gate := w.must("", "gate open", args{"question": "Drop <b>the table</b>?"}).Gate.ID
		w.lark.Say(w.chat, boss, "reject "+gate+" from before the binding")
		w.must("", "lark bind", args{"chat_id": w.chat, "owner": boss})
		defer w.must("", "lark unbind", args{"chat_id": w.chat})
		w.must("", "lark allow", args{"chat_id": w.chat, "sender": colleague, "agent": []string{"reviewer"}})
		w.faultOnce(larktest.Send, larktest.DropResponse)
		got := w.relay()
		w.want(len(got) == 1 && strings.Contains(got[0], "Drop <b>the table</b>?"), "the chat got %q", got)

		w.lark.Say(w.chat, stranger, "approve "+gate)
		w.lark.Say(w.chat, colleague, "approve "+gate)
		w.want(len(w.relay()) == 0 && w.gateStatus(gate) == "open", "somebody else answered it")
		w.lark.Say(w.chat, boss, "@_user_1 Approve "+gate+", but keep a copy")
		got = w.relay()
		w.want(w.gateStatus(gate) == "approved but keep a copy" && len(got) == 1 && strings.HasSuffix(got[0], "is approved."), "it is %s, and the chat got %q", w.gateStatus(gate), got)

		requests := w.must("", "inbox status", args{}).Requests
		w.want(len(requests) == 1 && requests[0].AgentID == "reviewer" && requests[0].Sender == "lark:"+colleague, "the requests are %+v", requests)
		w.want(w.must("other", "next", args{}).TurnID == "", "another Agent heard it")
		w.must("reviewer", "inbox reply", args{"request_id": requests[0].ID, "answer": "That is for the owner."})
		got = w.relay()
		w.want(len(got) == 1 && strings.Contains(got[0], "That is for the owner."), "the chat got %q", got)
	})
}

func TestWhatTheOwnerWritesInLark(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.lark.Say(w.chat, boss, "hello")
		w.want(strings.Contains(w.refused(model.Invalid, "", "lark bind", args{"chat_id": w.chat}), boss), "it does not help to find the id")
		w.refused(model.Unavailable, "", "lark bind", args{"chat_id": "oc_elsewhere", "owner": boss})
		conversation := w.must("", "lark bind", args{"chat_id": w.chat, "owner": boss}).Chats[0].ConversationID
		gate := w.must("", "gate open", args{"question": "Ship it?"}).Gate.ID
		w.relay()
		asked := must(must(login.Client(w.env.StateDir)).List(w.Context(), w.chat, 0))[1].ID
		for text, want := range map[string]string{"approve": "Nothing was approved", "reject k3x7d2nfra": "Nothing was rejected"} {
			w.lark.Say(w.chat, boss, text)
			got := w.relay()
			w.want(len(got) == 1 && strings.Contains(got[0], want) && w.gateStatus(gate) == "open", "%q got %q", text, got)
		}
		for _, text := range []string{"@_user_1 approve", "approve uzjj6"} {
			w.lark.ReplyTo(asked, boss, text)
		}
		for _, text := range []string{"approve?", "Approve or reject, you say", "同意 吗", "approve. Or is it risky？"} {
			w.lark.ReplyTo(asked, boss, text)
		}
		w.lark.Say(w.chat, boss, "Confirm that the build is green")
		w.relay()
		queue := w.must("", "chat show", args{"conversation_id": conversation}).json
		w.want(strings.Count(queue, `"queued"`) == 5 && w.gateStatus(gate) == "open", "the conversation is %s", queue)
		w.lark.ReplyTo(asked, boss, "拒绝，先别发布")
		w.lark.Say(w.chat, boss, "approve "+gate)
		got := w.relay()
		w.want(w.gateStatus(gate) == "rejected 先别发布" && len(got) == 2 && strings.Contains(got[1], "already rejected"), "it is %s, and the chat got %q", w.gateStatus(gate), got)
	})
}

func TestTheSecretStaysInAPrivateFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	app, path := w.lark.App(), filepath.Join(w.env.StateDir, "secrets", "lark.json")
	w.must("", "lark disconnect", args{})
	connect := func(secret, service string) args {
		return args{"app_id": app.ID, "secret_file": secret, "service": service}
	}
	said := w.refused(model.Unavailable, "", "lark connect", connect("wrong-"+app.Secret, app.URL))
	w.refused(model.Invalid, "", "lark connect", connect(app.Secret, "ftp://127.0.0.1"))
	w.refused(model.Unavailable, "", "schedule add", args{"name": "w", "daily": "9", "to": "lark:" + w.chat})
	said += w.must("", "lark connect", connect(app.Secret+"\r\n", app.URL)).json + w.must("", "lark status", args{}).json
	w.want(must(os.Stat(path)).Mode().Perm() == 0o600 && !strings.Contains(said, app.Secret), "the secret shows: %s", said)
}
