package store

import (
	"database/sql"
	"sync"
)

// statements keeps SQLite's compiled queries between transactions, since compiling
// costs about as much as running. PostgreSQL's driver does that by itself.
type statements struct {
	mu    sync.Mutex
	uses  map[string]int
	ready map[string]*sql.Stmt
}

// often is how many transactions must use a query before it is kept, so that a
// single command compiles nothing twice.
const often = 4

func (s *statements) find(query string) *sql.Stmt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ready[query]
}

// learn runs after a transaction, whose connection is then free to compile on.
func (s *statements) learn(pool *sql.DB, used map[string]*sql.Stmt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uses == nil {
		s.uses, s.ready = map[string]int{}, map[string]*sql.Stmt{}
	}
	for query := range used {
		if s.uses[query]++; s.uses[query] == often {
			s.ready[query], _ = pool.Prepare(query) // without it, each transaction compiles its own
		}
	}
}

func (s *statements) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uses, s.ready = nil, nil
}
