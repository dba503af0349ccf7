package notice

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/store"
)

func TestEachEventIsAnnouncedOnceInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		h := w.hook(nil)
		gate := w.ask("May I?")
		w.do("gate approve", map[string]any{"gate_id": w.ask("answered in time")})
		w.stop("lunch")
		w.record("goal.limited", "out of Turns")
		w.record("goal.done", "")
		for range 2 {
			if retryAt, _ := w.deliver(0, h.URL, h.URL); retryAt != 0 {
				w.Errorf("retryAt %v", retryAt)
			}
			w.heard(h, "May I?", "lunch", "out of Turns", "g")
			w.pass(model.Day)
		}
		first := h.requests()[0]
		want := Notice{"g-2", "gate.opened", "g", gate, w.time().Add(-2 * model.Day), "yomp: g needs an answer", "May I?",
			"yomp gate approve " + gate, "yomp gate reject " + gate}
		if first.notice != want || first.header.Get("Idempotency-Key") != want.ID {
			w.Errorf("got %+v", first)
		}
	})
}

func TestAGateOpensWhileTheWebhookIsDown(t *testing.T) {
	inWorld(t, func(w *world) {
		down, healthy := w.hook(nil), w.hook(nil)
		down.Close()
		targets := []string{down.URL + "/secret?key=secret", healthy.URL}
		w.ask("first")
		w.stop("second")
		var waits []model.Duration
		for range 9 {
			retryAt, failures := w.deliver(1, targets...)
			if strings.Contains(failures[0], "secret") {
				w.Fatal(failures)
			}
			waits = append(waits, retryAt.Sub(w.time()))
			w.now.Store(int64(retryAt) - 1)
			if again, _ := w.deliver(0, targets...); again != retryAt {
				w.Fatalf("retryAt moved from %v to %v", retryAt, again)
			}
			w.pass(1)
		}
		if got := fmt.Sprint(waits); got != "[5s 10s 20s 40s 1m20s 2m40s 5m20s 10m 10m]" {
			w.Errorf("waits: %s", got)
		}
		w.heard(healthy, "first", "second")

		listener, err := net.Listen("tcp", down.Listener.Addr().String())
		w.check(err)
		recovered := &httptest.Server{Listener: listener, Config: &http.Server{Handler: down.Config.Handler}}
		recovered.Start()
		defer recovered.Close()
		w.deliver(0, targets...)
		w.pass(model.Day)
		w.deliver(0, targets...)
		w.heard(down, "first", "second")
		if late, prompt := down.requests()[0].notice, healthy.requests()[0].notice; late != prompt {
			w.Errorf("%+v differs from %+v", late, prompt)
		}
		w.read(func(tx *store.Tx) {
			for _, box := range outboxes.All(tx, "") {
				if text := fmt.Sprint(*box); strings.Contains(text, "secret") || strings.Contains(text, "127.0.0.1") {
					w.Errorf("stored: %s", text)
				}
			}
		})
		for _, e := range w.effects("") {
			if text := fmt.Sprint(*e); strings.Contains(text, "secret") || strings.Contains(text, "127.0.0.1") || strings.Contains(e.Key, " ") {
				w.Errorf("stored: %s", text)
			}
		}
	})
}

func TestARedirectIsAFailureAndAnAnsweredGateIsNotRetried(t *testing.T) {
	inWorld(t, func(w *world) {
		elsewhere := w.hook(nil)
		h := w.hook(func(_ int, out http.ResponseWriter) {
			out.Header().Set("Location", elsewhere.URL)
			out.WriteHeader(http.StatusTemporaryRedirect)
		})
		gate := w.ask("q")
		w.deliver(1, h.URL)
		w.pass(model.Hour)
		w.deliver(1, h.URL)
		w.do("gate reject", map[string]any{"gate_id": gate})
		w.pass(model.Hour)
		if retryAt, _ := w.deliver(0, h.URL); retryAt != 0 {
			w.Errorf("retryAt %v", retryAt)
		}
		w.heard(h, "q", "q")
		w.heard(elsewhere)
	})
}

func TestAnUnansweredSendIsNeverRepeated(t *testing.T) {
	for _, verdict := range []effect.Outcome{effect.Done, effect.NotDone} {
		inWorld(t, func(w *world) {
			h := w.hook(func(nth int, _ http.ResponseWriter) {
				if nth == 2 {
					panic(http.ErrAbortHandler)
				}
			})
			w.ask("a")
			w.ask("b")
			w.ask("c")
			w.deliver(1, h.URL)
			w.heard(h, "a", "b", "c")
			unknown := w.effects(`WHERE outcome = ''`)
			if len(unknown) != 1 || Witness(*unknown[0]).ReadBack(w.Context()) != effect.Unknown {
				w.Fatalf("unknown: %v", unknown)
			}
			_, err := effect.Resolve(w.Context(), w.db, *unknown[0], owner{Witness(*unknown[0]), verdict})
			w.check(err)
			w.pass(model.Day)
			w.deliver(0, h.URL)
			w.heard(h, "a", "b", "c")
		})
	}
}

// owner settles an Effect by saying how it went.
type owner struct {
	effect.Witness
	says effect.Outcome
}

func (o owner) ReadBack(context.Context) effect.Outcome { return o.says }

// A sender that is frozen looks the same to others as one that has crashed.
func TestAFrozenSenderHoldsLaterNoticesOnlyBriefly(t *testing.T) {
	inWorld(t, func(w *world) {
		arrived, thaw := make(chan struct{}), make(chan struct{})
		h := w.hook(func(nth int, out http.ResponseWriter) {
			if nth == 1 {
				close(arrived)
				<-thaw
				out.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		w.ask("a")
		w.ask("b")
		var frozen sync.WaitGroup
		frozen.Go(func() { _, _, _ = Deliver(w.Context(), w.open(), "g", []string{h.URL}) })
		<-arrived
		retryAt, _ := w.deliver(0, h.URL)
		w.heard(h, "a")
		w.now.Store(int64(retryAt))
		w.deliver(0, h.URL)
		w.heard(h, "a", "b")
		if unknown := w.effects(`WHERE outcome = ''`); len(unknown) != 1 {
			w.Errorf("unknown: %v", unknown)
		}

		close(thaw) // its late proof of failure still earns a retry
		frozen.Wait()
		w.pass(firstRetry)
		w.deliver(0, h.URL)
		w.heard(h, "a", "b", "a")
	})
}

func TestALaterTargetSkipsOldNews(t *testing.T) {
	inWorld(t, func(w *world) {
		early, late := w.hook(nil), w.hook(nil)
		w.deliver(0, early.URL)
		w.ask("still open")
		w.stop("old")
		w.pass(model.Hour)
		w.stop("fresh")
		w.pass(30 * model.Second)
		w.deliver(0, early.URL, late.URL)
		w.heard(early, "still open", "old", "fresh")
		w.heard(late, "still open", "fresh")
	})
}

func TestConcurrentCallsSendOnceInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		one, two := w.hook(nil), w.hook(nil)
		var want []string
		for i := range 12 {
			want = append(want, fmt.Sprint("question ", i))
			w.ask(want[i])
		}
		var all sync.WaitGroup
		for range 6 {
			all.Go(func() {
				if _, failures, err := Deliver(w.Context(), w.open(), "g", []string{one.URL, two.URL}); err != nil || failures != nil {
					w.Error(failures, err)
				}
			})
		}
		all.Wait()
		w.heard(one, want...)
		w.heard(two, want...)
	})
}

func TestIdleCostsOneIndexedRead(t *testing.T) {
	inWorld(t, func(w *world) {
		one, two := w.hook(nil), w.hook(nil)
		w.ask("q")
		w.deliver(0, one.URL, two.URL)
		w.record("todo.added", "")
		w.transactions.Store(0)
		w.deliver(0, one.URL, two.URL)
		if n := w.transactions.Load(); n != 1 {
			w.Errorf("%d transactions", n)
		}
		if w.url != "" {
			return // PostgreSQL rightly scans so small a table
		}
		for query, args := range map[string][]any{lastNoticed: {"g"}, noticedAfter: {"g", 0}, noticedBefore: {"g", 0}} {
			var plan, step string
			w.read(func(tx *store.Tx) {
				tx.Each(`EXPLAIN QUERY PLAN `+query, args, []any{new(int), new(int), new(int), &step}, func() { plan += step + "\n" })
			})
			if !strings.Contains(plan, "events_noticed") {
				w.Errorf("%s:\n%s", query, plan)
			}
		}
	})
}
