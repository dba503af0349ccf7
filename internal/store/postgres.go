package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"yomp/internal/model"
)

// postgres is the engine for many machines. One database or schema is one project.
type postgres struct{ url string }

// Machines' clocks differ, so leases go by the server's.
const serverTime = `CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)`

func (p postgres) connect(ctx context.Context, create bool) (*sql.DB, error) {
	config, err := pgx.ParseConfig(p.url)
	if err != nil {
		// The parser's own message can quote the password.
		return nil, errors.New("YOMP_DATABASE_URL is not a URL like postgres://user@host/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	pool := stdlib.OpenDB(*config)
	const exists = `SELECT count(*) > 0 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'yomp_schema'`
	if create {
		_, err = pool.ExecContext(ctx, `DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('yomp'));
			IF NOT (`+exists+`) THEN `+bootstrap+` END IF; END $$`)
		return closeOn(pool, err)
	}
	var found bool
	if err = pool.QueryRowContext(ctx, exists).Scan(&found); err == nil && !found {
		return nil, pool.Close()
	}
	return closeOn(pool, err)
}

// begin gives a reader one snapshot. A writer must instead see what was committed
// while it waited for its lock.
func (postgres) begin(ctx context.Context, pool *sql.DB, write bool) (*sql.Tx, func(), error) {
	options := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	if write {
		options = &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	}
	tx, err := pool.BeginTx(context.WithoutCancel(ctx), options)
	return tx, func() {}, err
}

func (postgres) lock(tx *Tx, name string) model.Time {
	return Value[model.Time](tx, `SELECT `+serverTime+` FROM pg_advisory_xact_lock(hashtextextended(current_schema() || ' ' || $1, 0))`, name)
}

func (postgres) stamp(tx *Tx) (version int, now model.Time) {
	tx.Each(`SELECT version, `+serverTime+` FROM yomp_schema`, nil, []any{&version, &now}, func() {})
	return version, now
}

// dialect makes text sort by bytes, as in SQLite, which lookups by prefix rely on.
func (postgres) dialect(schema string) string {
	return strings.NewReplacer(" TEXT", ` TEXT COLLATE "C"`, " BLOB", " BYTEA", " WITHOUT ROWID", "").Replace(schema)
}

func (postgres) explain(err error) *model.Error {
	return model.Errorf(model.StoreFailed, "The PostgreSQL store cannot be used: %v.", err).
		Then("Check that the server runs and that YOMP_DATABASE_URL names a database you can write, then run the command again.")
}
