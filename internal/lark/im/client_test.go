package im_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/lark/im"
	"yomp/internal/model"
	"yomp/internal/testkit/larktest"
)

const chat = larktest.Chat

// noon is a whole second.
const noon model.Time = 1_900_000_000_000

type world struct {
	*testing.T
	*larktest.Server
	client *im.Client
}

func newWorld(t *testing.T) world {
	server := larktest.New(t)
	w := world{t, server, im.New(server.App())}
	w.setTime(noon)
	return w
}

func (w world) setTime(now model.Time) { w.SetClock(now.Std) }

func (w world) send(uuid, text string) string {
	w.Helper()
	id, err := w.client.Send(w.Context(), chat, uuid, text)
	if err != nil {
		w.Fatal(err)
	}
	return id
}

func (w world) get(id string) im.Message {
	w.Helper()
	m, err := w.client.Get(w.Context(), id)
	if err != nil {
		w.Fatal(err)
	}
	return m
}

// watch gives every call of one kind a fault, and tells which calls have come.
func (w world) watch(broken larktest.Call, fault larktest.Fault) (calls func() string) {
	var mu sync.Mutex
	var seen []string
	w.Fault(func(call larktest.Call) larktest.Fault {
		mu.Lock()
		defer mu.Unlock()
		if seen = append(seen, string(call)); call == broken {
			return fault
		}
		return larktest.None
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(seen, " ")
	}
}

func TestTextStaysText(t *testing.T) {
	w := newWorld(t)
	for _, text := range []string{
		`<at user_id="all"></at> <b>bold</b> [x](https://example.com) **md** &lt; @_user_1 @_all`,
		"\n  indented\r\n\n\t\"quoted\" \\n 可以吗 👩‍💻\u2028\x00\n",
	} {
		id := w.send("", text)
		want := im.Message{ID: id, ChatID: chat, SenderID: w.App().ID, Ours: true, At: noon, Text: text}
		if got := w.get(id); got != want || !im.Same(text, got) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestSameNeedsOurWholeMessage(t *testing.T) {
	w := newWorld(t)
	const text = "one\ntwo \xff\xfe\n"
	stored := func(change func(string) string) im.Message {
		w.Alter(change)
		return w.get(w.send("", text))
	}
	recalled := w.send("", text)
	w.Recall(recalled)
	for name, c := range map[string]struct {
		got  im.Message
		same bool
	}{
		"whole":     {stored(nil), true},
		"trimmed":   {stored(strings.TrimSpace), true},
		"truncated": {stored(func(s string) string { return s[:7] }), false},
		"joined":    {stored(strings.NewReplacer("\n", " ").Replace), false},
		"a user's":  {w.get(w.Say(chat, "ou_ann", text)), false},
		"recalled":  {w.get(recalled), false},
	} {
		if im.Same(text, c.got) != c.same {
			t.Errorf("%s: %+v", name, c.got)
		}
	}
	if got := w.get(recalled); !got.Deleted || got.Text != "" {
		t.Errorf("recalled: %+v", got)
	}
}

func TestAUUIDIsDroppedWithinTheWindow(t *testing.T) {
	w := newWorld(t)
	first := w.send("u", "first")
	w.setTime(noon.Add(im.Window - 1))
	repeat := w.send("u", "repeat")
	w.setTime(noon.Add(im.Window))
	w.send("u", "late")
	if sent := w.Sent(chat); repeat != first || !slices.Equal(sent, []string{"first", "late"}) {
		t.Errorf("%s, %s, %q", first, repeat, sent)
	}
}

func TestAUsersReplyLosesItsMentions(t *testing.T) {
	w := newWorld(t)
	parent := w.send("", "May I?")
	id := w.ReplyTo(parent, "ou_ann", "@_user_1 yes, tell @_user_10 so @_all")
	want := im.Message{ID: id, ChatID: chat, ParentID: parent, SenderID: "ou_ann", FromUser: true, Aside: true, At: noon, Text: "yes, tell so"}
	if got := w.get(id); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestListReadsEveryPageOrNone(t *testing.T) {
	w := newWorld(t)
	w.Join("oc_other")
	var said []string
	for i := range 140 {
		w.setTime(noon.Add(model.Duration(i) * 100))
		said = append(said, w.Say(chat, "ou_ann", fmt.Sprint(i)))
		w.Say("oc_other", "ou_ann", "elsewhere")
	}
	for since, want := range map[model.Time][]string{0: said, noon.Add(1500): said[15:], noon.Add(model.Hour): nil} {
		messages, err := w.client.List(t.Context(), chat, since)
		if err != nil || !slices.EqualFunc(messages, want, func(m im.Message, id string) bool { return m.ID == id }) {
			t.Errorf("since %d: %d messages, want %d; %v", since, len(messages), len(want), err)
		}
	}
	w.Fault(func(larktest.Call) larktest.Fault {
		w.watch(larktest.List, larktest.Fail500) // from the second page on
		return larktest.None
	})
	if messages, err := w.client.List(t.Context(), chat, 0); messages != nil || err == nil {
		t.Errorf("%d messages, %v", len(messages), err)
	}
}

func TestATokenIsKeptUntilItIsRefused(t *testing.T) {
	w := newWorld(t)
	calls := w.watch("", larktest.None)
	w.get(w.send("", "a"))
	w.ExpireTokens()
	w.send("", "b")
	w.setTime(noon.Add(2 * model.Hour))
	w.send("", "c")
	if calls() != "token send get send token send send token send" || !slices.Equal(w.Sent(chat), []string{"a", "b", "c"}) {
		t.Errorf("%s; %q", calls(), w.Sent(chat))
	}
}

func TestClientsShareNoToken(t *testing.T) {
	a, b := newWorld(t), newWorld(t) // their apps have the same id
	a.send("", "a")
	calls := b.watch("", larktest.None)
	if b.send("", "b"); calls() != "token send" {
		t.Error(calls())
	}
}

func TestConcurrentSendsArriveOnceEach(t *testing.T) {
	w := newWorld(t)
	w.SetClock(time.Now)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			if _, err := w.client.Send(t.Context(), chat, fmt.Sprint(i/2), "text"); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); len(w.Sent(chat)) != 8 {
		t.Errorf("%d messages", len(w.Sent(chat)))
	}
}
