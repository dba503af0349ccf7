package notice

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"yomp/internal/effect"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

// world is a store with the Goal g, whose clock moves only when a test says so.
type world struct {
	*testing.T
	db           *store.DB
	dir, url     string
	now          atomic.Int64
	transactions atomic.Int64 // at least one for each
}

func inWorld(t *testing.T, test func(w *world)) {
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		w := &world{T: t, dir: t.TempDir(), url: url}
		w.now.Store(int64(model.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))))
		w.db = w.open()
		w.do("goal create", map[string]any{"objective": "g"})
		test(w)
	})
}

// open connects as another process would.
func (w *world) open() *store.DB {
	db := store.Open(w.dir, w.url)
	db.Clock = func() time.Time {
		w.transactions.Add(1)
		return w.time().Std()
	}
	w.Cleanup(func() { _ = db.Close() })
	return db
}

func (w *world) time() model.Time { return model.Time(w.now.Load()) }

func (w *world) pass(d model.Duration) { w.now.Add(int64(d)) }

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) read(fn func(tx *store.Tx)) {
	w.Helper()
	w.check(w.db.Read(w.Context(), func(tx *store.Tx) error { fn(tx); return nil }))
}

func (w *world) ask(question string) (gateID string) {
	w.Helper()
	w.do("gate open", map[string]any{"question": question})
	w.read(func(tx *store.Tx) {
		gateID = store.Value[string](tx, `SELECT gate_id FROM gates ORDER BY seq DESC LIMIT 1`)
	})
	return gateID
}

func (w *world) stop(reason string) {
	w.Helper()
	w.do("goal stop", map[string]any{"reason": reason})
	w.do("goal resume", map[string]any{})
}

// record adds an event as the kernel does.
func (w *world) record(kind, detail string) {
	w.Helper()
	w.check(w.db.Write(w.Context(), func(tx *store.Tx) error {
		tx.Exec(`UPDATE goals SET seq = seq + 1`)
		tx.Exec(`INSERT INTO events (goal_id, seq, at, kind, subject, actor, detail) VALUES ('g', $1, $2, $3, 'g', 'owner', $4)`,
			kernel.LastEvent(tx, "g"), tx.Now, kind, detail)
		return nil
	}))
}

func (w *world) deliver(wantFailures int, targets ...string) (retryAt model.Time, failures []string) {
	w.Helper()
	retryAt, failures, err := Deliver(w.Context(), w.db, "g", targets)
	if w.check(err); len(failures) != wantFailures {
		w.Fatalf("want %d failures, got %q", wantFailures, failures)
	}
	return retryAt, failures
}

func (w *world) effects(clause string) (all []*effect.Effect) {
	w.read(func(tx *store.Tx) { all = (&store.Table[effect.Effect]{Name: "effects"}).All(tx, clause) })
	return all
}

type request struct {
	header http.Header
	body   string
	notice Notice
}

// hook is a server that keeps what it is sent.
type hook struct {
	*httptest.Server
	mu  sync.Mutex
	got []request
}

// hook starts a server. answer, if not nil, is told the number of each request.
func (w *world) hook(answer func(nth int, out http.ResponseWriter)) *hook {
	h := &hook{}
	h.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		r := request{header: in.Header, body: string(body)}
		_ = json.Unmarshal(body, &r.notice) // not every channel sends one
		h.mu.Lock()
		h.got = append(h.got, r)
		nth := len(h.got)
		h.mu.Unlock()
		if answer != nil {
			answer(nth, out)
		}
	}))
	w.Cleanup(h.Close)
	return h
}

func (h *hook) requests() []request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.got)
}

func (w *world) heard(h *hook, want ...string) {
	w.Helper()
	var texts []string
	for _, r := range h.requests() {
		texts = append(texts, r.notice.Text)
	}
	if !slices.Equal(texts, want) {
		w.Fatalf("heard %q, want %q", texts, want)
	}
}

// do runs one of the kernel's operations as the owner.
func (w *world) do(name string, in map[string]any) {
	w.Helper()
	input, err := json.Marshal(in)
	w.check(err)
	operations := kernel.Ops()
	o := operations[slices.IndexFunc(operations, func(o op.Op) bool { return o.Name == name })]
	_, err = o.Invoke(w.Context(), op.Env{DB: w.db, Dir: w.dir}, model.Actor{}, input)
	w.check(err)
}
