package store

import (
	"database/sql"
	"database/sql/driver"

	"yomp/internal/model"
)

// Tx is one transaction. Its first database error sticks: later calls do nothing
// and find nothing, and that error, not the handler's, is what the caller gets.
// So handlers read as rules, and a broken store never passes for an empty one.
type Tx struct {
	Now      model.Time
	Writable bool
	Changes  []Change

	db       *DB
	raw      *sql.Tx
	err      error
	locked   bool
	prepared map[string]*sql.Stmt
	flushes  []func()
}

// Change is one thing that a write did, as a preview shows it.
type Change struct {
	GoalID  string `json:"-"`
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
	Basis   string `json:"-"` // the row and revision that it started from; empty for a new row
}

// Lock makes writers of a name take turns until the transaction ends. Read what
// the name guards only after locking it.
func (tx *Tx) Lock(name string) {
	if !tx.Writable {
		return
	}
	// The wait may have been long, so time starts at the first lock.
	if now := tx.db.engine.lock(tx, name); !tx.locked {
		tx.setNow(now)
	}
	tx.locked = true
}

// BeforeCommit defers a write, such as that of running totals.
func (tx *Tx) BeforeCommit(flush func()) { tx.flushes = append(tx.flushes, flush) }

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) int64 {
	statement := tx.prepare(query, args)
	if statement == nil {
		return 0
	}
	result, err := statement.Exec(args...)
	if tx.Fail(err) {
		return 0
	}
	changed, err := result.RowsAffected()
	tx.Fail(err)
	return changed
}

// Each scans every row of a query into dest and calls row, which must not query.
func (tx *Tx) Each(query string, args, dest []any, row func()) {
	statement := tx.prepare(query, args)
	if statement == nil {
		return
	}
	rows, err := statement.Query(args...)
	if tx.Fail(err) {
		return
	}
	defer rows.Close()
	for rows.Next() && !tx.Fail(rows.Scan(dest...)) {
		row()
	}
	tx.Fail(rows.Err())
}

// Values reads a query of one column.
func Values[T any](tx *Tx, query string, args ...any) []T {
	var all []T
	var value T
	tx.Each(query, args, []any{&value}, func() { all = append(all, value) })
	return all
}

// Value reads a query of one column and at most one row; no row is the zero value.
func Value[T any](tx *Tx, query string, args ...any) (value T) {
	tx.Each(query, args, []any{&value}, func() {})
	return value
}

// Fail makes err the transaction's error, unless it is nil, and reports whether there is one.
func (tx *Tx) Fail(err error) bool {
	if tx.err == nil {
		tx.err = err
	}
	return tx.err != nil
}

// prepare also reduces named types in args to the plain ones that both drivers take.
func (tx *Tx) prepare(query string, args []any) *sql.Stmt {
	for i, arg := range args {
		plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
		tx.Fail(err)
		args[i] = plain
	}
	if tx.err != nil {
		return nil
	}
	statement := tx.prepared[query]
	if statement == nil {
		if kept := tx.db.kept.find(query); kept != nil {
			statement = tx.raw.Stmt(kept)
		} else if statement, tx.err = tx.raw.Prepare(query); tx.err != nil {
			return nil
		}
		if tx.prepared == nil {
			tx.prepared = map[string]*sql.Stmt{}
		}
		tx.prepared[query] = statement
	}
	return statement
}

func (tx *Tx) setNow(now model.Time) {
	if tx.db.Clock != nil {
		now = model.At(tx.db.Clock())
	}
	tx.Now = now
}

func (tx *Tx) commit() {
	for _, flush := range tx.flushes {
		flush()
	}
	if tx.err == nil {
		tx.err = tx.raw.Commit()
	}
}
