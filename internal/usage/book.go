package usage

import (
	"hash/maphash"
	"time"

	"yomp/internal/model"
)

// Book holds each request of some logs once.
type Book struct {
	files, others int
	damage        []Damage
	damaged       int
	// What is left once all is read.
	sums       map[*place]*Sum
	unitemized map[*place]Total

	seed     maphash.Seed
	requests map[uint64]*request // by a hash of the id, which takes far less room than the id
	blocks   [][]request         // hold them, with few allocations and none to grow
	calls    map[uint64]bool     // those that have been counted
	places   map[place]*place
	threads  map[string]*thread
	order    []*thread
	spawns   map[link]link // under what each subagent was started
}

// request is one request or, with a count of 0, something that only has a place among them.
type request struct {
	model.Tokens
	place                         *place
	stretch                       *stretch
	count, recognised, unresolved int32
}

// place is all that requests are grouped by.
type place struct {
	year   int
	month  time.Month
	day    int
	model  string
	thread *thread
	link   link
}

// link leads to a Turn through the capture of its brief, or else through whatever started a subagent.
type link struct {
	brief    string
	subagent string
	thread   *thread // of the subagent
}

func newBook(files, others int) *Book {
	return &Book{
		files: files, others: others, seed: maphash.MakeSeed(), requests: map[uint64]*request{}, calls: map[uint64]bool{},
		places: map[place]*place{}, threads: map[string]*thread{}, spawns: map[link]link{}, sums: map[*place]*Sum{}, unitemized: map[*place]Total{},
	}
}

func (b *Book) key(parts ...string) (key uint64) {
	for _, part := range parts {
		key = key*0x9e3779b97f4a7c15 + maphash.String(b.seed, part)
	}
	return key
}

// request finds or adds one. A new one has no place yet.
func (b *Book) request(key uint64) *request {
	r := b.requests[key]
	if r == nil {
		const size = 512
		if len(b.requests)%size == 0 {
			b.blocks = append(b.blocks, make([]request, 0, size))
		}
		block := &b.blocks[len(b.blocks)-1]
		*block = append(*block, request{})
		r = &(*block)[len(*block)-1]
		b.requests[key] = r
	}
	return r
}

// all is much faster than a walk through the map.
func (b *Book) all(yield func(*request) bool) {
	for _, block := range b.blocks {
		for i := range block {
			if !yield(&block[i]) {
				return
			}
		}
	}
}

// close adds up the requests, and lets them go.
func (b *Book) close() {
	for r := range b.all {
		sum := b.sums[r.place]
		if sum == nil {
			sum = new(Sum)
			b.sums[r.place] = sum
		}
		sum.Add(r.sum())
	}
	b.requests, b.blocks, b.calls, b.places, b.threads, b.order = nil, nil, nil, nil, nil, nil
}

func (b *Book) place(p place) *place {
	if b.places[p] == nil {
		b.places[p] = new(p)
	}
	return b.places[p]
}

func (b *Book) thread(id, host string) *thread {
	t := b.threads[id]
	if t == nil {
		t = &thread{id: id, host: host}
		b.threads[id], b.order = t, append(b.order, t)
	}
	return t
}

// spawn notes where a subagent's work belongs. If that is in two places, it is in neither.
func (b *Book) spawn(subagent, under link) {
	if earlier, ok := b.spawns[subagent]; ok && earlier != under {
		under = link{}
	}
	b.spawns[subagent] = under
}

// brief follows a link to its end, which is empty if no brief is there.
func (b *Book) brief(l link) string {
	for range 32 { // a damaged log could make a circle
		if l.subagent == "" {
			break
		}
		l = b.spawns[l]
	}
	return l.brief
}
