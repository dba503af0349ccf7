package chat

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

const rounds = 20

// rig is one Conversation, which each racer reaches through a connection of its own.
type rig struct {
	*testing.T
	dbs []*store.DB
	id  string
}

func onBothStores(t *testing.T, test func(*rig)) {
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		r, dir := &rig{T: t}, t.TempDir()
		for range 4 {
			db := store.Open(dir, url)
			t.Cleanup(func() { _ = db.Close() })
			r.dbs = append(r.dbs, db)
		}
		test(r)
	})
}

func (g *rig) say(text string) {
	var one One
	err := g.dbs[0].Write(g.Context(), func(tx *store.Tx) (err error) {
		one, err = send(tx, model.Actor{}, Draft{Text: text, ConversationID: g.id})
		return err
	})
	if err != nil {
		g.Fatal(err)
	}
	g.id = one.Message.ConversationID
}

// race runs each of its functions in a transaction, all at once.
func (g *rig) race(racers ...func(room)) {
	var all sync.WaitGroup
	for i, racer := range racers {
		all.Go(func() {
			err := g.dbs[i].Write(g.Context(), func(tx *store.Tx) error {
				r, err := enter(tx, g.id)
				if err == nil {
					racer(r)
				}
				return err
			})
			if err != nil {
				g.Error(err)
			}
		})
	}
	all.Wait()
}

func (r room) take(speaker string) *Message {
	_, reply := r.claim(speaker, func(string) bool { return false }, func(string) string { return "half" })
	return reply
}

// A speaker finishes just as its lease runs out, and three others come for the next message.
func TestClaimRacesExpiry(t *testing.T) {
	onBothStores(t, func(g *rig) {
		for round := range rounds {
			g.say(fmt.Sprint("first ", round))
			g.say(fmt.Sprint("second ", round))
			var old *Message
			g.race(func(r room) { old = r.take("slow") })
			g.race(func(r room) {
				if r.take("early") != nil {
					g.Error("a live lease was taken")
				}
				r.ExpiresAt = r.tx.Now
				r.touch()
			})
			var claims atomic.Int32
			var finished bool
			rival := func(r room) {
				if r.take("rival") != nil {
					claims.Add(1)
				}
			}
			racers := []func(room){rival, rival, rival, rival}
			racers[round%4] = func(r room) {
				if finished = r.holds(old.ID) == nil; finished {
					r.end(old.ID, ending{text: "whole"})
				}
			}
			g.race(racers...)
			g.race(func(r room) {
				want := Message{Status: Interrupted, Partial: "half"}
				if finished {
					want = Message{Status: Complete, Text: "whole"}
				}
				got := r.message(old.ID)
				if claims.Load() != 1 || got.Status != want.Status || got.Text != want.Text || got.Partial != want.Partial || len(r.having(Replying)) != 1 || len(r.having(Queued)) != 0 {
					g.Errorf("after %d claims the old reply is %+v, want %s", claims.Load(), got, want.Status)
				}
				r.end(r.ReplyID, ending{text: "done"})
			})
		}
	})
}

// A reply that its host completed stands, and a stop or a steer that came too late touches no other.
func TestStopRacesCompletion(t *testing.T) {
	onBothStores(t, func(g *rig) {
		for round := range rounds {
			g.say("first")
			g.say("second")
			var first, next, steered *Message
			g.race(func(r room) { first = r.take("speaker") })
			ref := conversationRef{g.id}
			racers := []func(room){
				func(r room) { r.end(first.ID, ending{text: "whole"}); next = r.take("speaker") },
				func(r room) { _, _ = interrupt(r.tx, model.Actor{}, interruptInput{ref, first.ID}) },
				func(r room) {
					one, _ := steer(r.tx, model.Actor{}, steerInput{conversationRef: ref, Text: "Shorter"})
					steered = one.Message
				},
			}
			racers[0], racers[round%3] = racers[round%3], racers[0]
			g.race(racers...)
			g.race(func(r room) {
				if got := r.message(first.ID); got.Status != Complete || got.Text != "whole" || r.Interrupted || r.ReplyID != next.ID {
					g.Errorf("the reply is %+v, in %+v", got, r.Conversation)
				}
				if got := r.message(steered.ID); (got.Status == NotDelivered) != (got.ReplyID == first.ID) {
					g.Errorf("a steer for reply %s is %s", got.ReplyID, got.Status)
				}
				r.end(next.ID, ending{text: "done"})
			})
		}
	})
}
