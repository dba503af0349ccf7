package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"yomp/internal/model"
)

const (
	// walLimit keeps the log short, since each command reads all of it on opening.
	walLimit = 256 << 10
	// patience is how long a writer queues before it reports the holder as stuck.
	patience = time.Minute
)

var errBusy = errors.New("another process has held its write lock for a minute")

// sqlite is the default engine: one file in WAL mode, synced on every commit.
type sqlite struct{ dir string }

func (s sqlite) path() string { return filepath.Join(s.dir, "yomp.db") }

func openFile(path, mode string) (*sql.DB, error) {
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return sql.Open("sqlite", location.String()+"?mode="+mode+"&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)")
}

func (s sqlite) connect(ctx context.Context, create bool) (*sql.DB, error) {
	// The log is looked for first: it appears only after the database does.
	_, logErr := os.Stat(s.path() + "-wal")
	info, err := os.Stat(s.path())
	switch {
	case err == nil && info.Size() == 0:
		// SQLite would take it for a new database, and delete its log.
		return nil, fmt.Errorf("%w: the file is empty", errDamaged)
	case errors.Is(err, fs.ErrNotExist) && logErr == nil:
		return nil, fmt.Errorf("%w: the file is gone, but its log is there", errDamaged)
	case errors.Is(err, fs.ErrNotExist) && !create:
		return nil, nil
	case errors.Is(err, fs.ErrNotExist):
		err = s.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	return openFile(s.path(), "rw")
}

// create builds the file under another name, so that no process sees half a store.
func (s sqlite) create(ctx context.Context) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	release, err := s.queue(ctx)
	if err != nil {
		return err
	}
	defer release()
	if _, err := os.Stat(s.path()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := s.path() + "." + model.NewID()
	defer os.Remove(draft)
	pool, err := openFile(draft, "rwc")
	if err != nil {
		return err
	}
	if _, err = pool.Exec(bootstrap); err == nil {
		err = (&DB{engine: memory{}}).transact(ctx, pool, migrating, migrate)
	}
	if err == nil {
		_, err = pool.Exec(`PRAGMA journal_mode = WAL`)
	}
	if err = errors.Join(err, pool.Close()); err != nil {
		return err
	}
	return os.Rename(draft, s.path())
}

// queue takes the writers' file lock. The kernel wakes the next in line at once,
// where SQLite's own busy handler would sleep and poll.
func (s sqlite) queue(ctx context.Context) (release func(), err error) {
	lock := flock.New(filepath.Join(s.dir, "write.lock"))
	release = func() { _ = lock.Unlock() }
	if got, err := lock.TryLock(); got || err != nil {
		return release, err
	}
	granted := make(chan error, 1)
	go func() { granted <- lock.Lock() }()
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errBusy)
	defer cancel()
	select {
	case err := <-granted:
		return release, err
	case <-ctx.Done():
		go func() {
			if err := <-granted; err == nil {
				release()
			}
		}()
		return nil, context.Cause(ctx)
	}
}

func (s sqlite) begin(ctx context.Context, pool *sql.DB, write bool) (*sql.Tx, func(), error) {
	if !write {
		tx, err := pool.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
		return tx, func() {}, err
	}
	release, err := s.queue(ctx)
	if err != nil {
		return nil, nil, err
	}
	tx, err := pool.Begin()
	if err != nil {
		release()
		return nil, nil, err
	}
	return tx, func() {
		defer release()
		if log, err := os.Stat(s.path() + "-wal"); err == nil && log.Size() > walLimit {
			_, _ = pool.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`) // the commit stands, and the next writer tries again
		}
	}, nil
}

// lock has nothing to do: a write transaction already holds the whole file.
func (sqlite) lock(tx *Tx, _ string) model.Time { return tx.Now }

func (sqlite) stamp(tx *Tx) (int, model.Time) {
	return Value[int](tx, `SELECT version FROM yomp_schema`), model.At(time.Now())
}

func (sqlite) dialect(schema string) string { return schema }

func (s sqlite) explain(err error) *model.Error {
	code := 0
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		code = failure.Code() & 0xff
	}
	failed := model.Errorf(model.StoreFailed, "The store %s cannot be used: %v.", s.path(), err)
	switch {
	case code == codes.SQLITE_READONLY || code == codes.SQLITE_CANTOPEN || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		failed.Message = fmt.Sprintf("The store %s is read-only or closed to this process: %v.", s.path(), err)
		return failed.Then("In an agent's sandbox, use yomp's MCP tools. Elsewhere, give your user write permission on %s and its files.", s.dir)
	case code == codes.SQLITE_FULL || code == codes.SQLITE_IOERR || errors.Is(err, syscall.ENOSPC):
		return failed.Then("Free space on that disk, or check it for faults, and run the command again. Earlier writes are safe.")
	case code == codes.SQLITE_BUSY || errors.Is(err, errBusy):
		return failed.Then("End or resume the suspended process that has the store open, and run the command again.")
	case code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR || errors.Is(err, errDamaged):
		failed.Message = fmt.Sprintf("The store %s is damaged: %v.", s.path(), err)
		return failed.Then("Restore %s from a backup, or move it aside to start afresh. Agents' commits are safe in git.", s.dir)
	}
	return failed.Then("Make sure that %s is a folder you can write, or set YOMP_DIR to one.", s.dir)
}

// memory is an empty store that vanishes.
type memory struct{ sqlite }

func (memory) connect(context.Context, bool) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // each connection would be a database of its own
	_, err = pool.Exec(bootstrap)
	return closeOn(pool, err)
}

func (memory) begin(_ context.Context, pool *sql.DB, _ bool) (*sql.Tx, func(), error) {
	tx, err := pool.Begin()
	return tx, func() {}, err
}
