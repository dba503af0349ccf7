// Package store runs transactions on SQLite or PostgreSQL. It knows no table:
// each query is written once, beside its user, and runs on both.
package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"yomp/internal/model"
)

// engine is what differs between the two databases.
type engine interface {
	// connect returns nil if there is no store yet and create is false.
	connect(ctx context.Context, create bool) (*sql.DB, error)
	begin(ctx context.Context, db *sql.DB, write bool) (tx *sql.Tx, release func(), err error)
	// lock serialises writers of a name, and returns the time once it is held.
	lock(tx *Tx, name string) model.Time
	// stamp reads the schema's version and the time.
	stamp(tx *Tx) (version int, now model.Time)
	dialect(schema string) string
	explain(err error) *model.Error
}

// DB is one project's store. The first successful write creates it.
type DB struct {
	// Clock replaces the database's time, for simulations.
	Clock func() time.Time
	// Created, if set, is called when a write finds no store and makes it.
	Created func()

	engine engine
	mu     sync.Mutex
	pool   *sql.DB
	kept   statements
	file   fs.FileInfo // the SQLite file that pool has open
	lost   string      // the folder that held the store's, once that file has gone
}

// Open touches nothing. A URL selects PostgreSQL; without one the store is SQLite in dir.
func Open(dir, url string) *DB {
	if url != "" {
		return &DB{engine: postgres{url}}
	}
	return &DB{engine: sqlite{dir}}
}

// Close is for tests. A command exits without it: that saves three syncs, and
// leaves the files that a reader in a read-only sandbox needs.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.pool == nil {
		return nil
	}
	return db.pool.Close()
}

// Refresh lets go of a file that has been deleted or replaced, which a lasting
// process would otherwise go on writing. It reports whether there may be a store.
func (db *DB) Refresh() bool {
	s, onFile := db.engine.(sqlite)
	if !onFile {
		return true
	}
	now, err := os.Stat(s.path())
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.pool != nil && db.file != nil && !os.SameFile(db.file, now) {
		db.pool = nil // closing it would delete the log of the file that has taken its name
		db.kept.forget()
		db.lost = filepath.Dir(s.dir)
	}
	db.file = now
	return !errors.Is(err, fs.ErrNotExist)
}

type mode int

const (
	reading mode = iota
	writing
	previewing
	migrating
)

// Read runs fn on one consistent snapshot.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) error { return db.run(ctx, reading, fn) }

// Write runs fn and commits durably unless it fails. It may run fn twice, so fn
// must act on nothing but the Tx and its own results.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error { return db.run(ctx, writing, fn) }

// Preview runs fn as Write does, and rolls back.
func (db *DB) Preview(ctx context.Context, fn func(*Tx) error) error {
	return db.run(ctx, previewing, fn)
}

func (db *DB) run(ctx context.Context, m mode, fn func(*Tx) error) error {
	pool, err := db.connect(ctx, false)
	if err == nil && pool == nil {
		// An empty stand-in answers reads and refusals, which so create nothing.
		if err := db.rehearse(ctx, m, fn); err != nil || m != writing {
			return err
		}
		if pool, err = db.connect(ctx, true); err == nil && db.Created != nil {
			db.Created()
		}
	}
	if err != nil {
		return db.engine.explain(err)
	}
	err = db.transact(ctx, pool, m, fn)
	if errors.Is(err, errOutdated) {
		if err = db.transact(ctx, pool, migrating, migrate); err == nil {
			err = db.transact(ctx, pool, m, fn)
		}
	}
	return err
}

func (db *DB) connect(ctx context.Context, create bool) (pool *sql.DB, err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if create && db.lost != "" {
		// A runner's last writes must not bring back a project that was moved or deleted.
		if _, err := os.Stat(db.lost); err != nil {
			return nil, err
		}
	}
	if db.pool == nil {
		db.pool, err = db.engine.connect(ctx, create)
	}
	return db.pool, err
}

func (db *DB) rehearse(ctx context.Context, m mode, fn func(*Tx) error) error {
	empty := &DB{Clock: db.Clock, engine: memory{}}
	defer empty.Close()
	return empty.run(ctx, m, fn)
}

func (db *DB) transact(ctx context.Context, pool *sql.DB, m mode, fn func(*Tx) error) error {
	raw, release, err := db.engine.begin(ctx, pool, m != reading)
	if err != nil {
		return db.engine.explain(err)
	}
	tx := &Tx{db: db, raw: raw, Writable: m != reading}
	defer func() {
		_ = raw.Rollback() // does nothing after a commit
		release()
		if _, onFile := db.engine.(sqlite); onFile {
			db.kept.learn(pool, tx.prepared)
		}
	}()

	version, now := db.engine.stamp(tx)
	tx.setNow(now)
	if tx.err == nil && m != migrating {
		err = checkVersion(version)
	}
	if tx.err == nil && err == nil {
		err = fn(tx)
	}
	if err == nil && (m == writing || m == migrating) {
		tx.commit()
	}
	if tx.err != nil {
		return db.engine.explain(tx.err)
	}
	return err
}
