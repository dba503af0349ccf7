package store

import (
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"sync"

	"yomp/internal/model"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations are the files in order; a schema's version is how many it has had.
var migrations = sync.OnceValue(func() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	return names
})

// bootstrap makes a store of version 0, which the first transaction migrates.
const bootstrap = `CREATE TABLE yomp_schema (version BIGINT NOT NULL); INSERT INTO yomp_schema VALUES (0);`

var (
	errOutdated = errors.New("the schema needs migrating")
	errDamaged  = errors.New("its contents are damaged")
)

// checkVersion runs in every transaction, so that a live runner stops writing
// once a newer yomp has migrated the store.
func checkVersion(version int) error {
	switch latest := len(migrations()); {
	case version < latest:
		return errOutdated
	case version > latest:
		return model.Errorf(model.StoreFailed, "The store has format %d, and this yomp knows only up to %d.", version, latest).
			Then("Upgrade yomp. Nothing was changed.")
	}
	return nil
}

// migrate applies all that is missing in one transaction, so a crash applies none.
func migrate(tx *Tx) error {
	tx.Lock("schema")
	version, _ := tx.db.engine.stamp(tx)
	for ; version < len(migrations()) && tx.err == nil; version++ {
		script, err := migrationFiles.ReadFile(migrations()[version])
		if !tx.Fail(err) {
			_, tx.err = tx.raw.Exec(tx.db.engine.dialect(string(script)))
		}
		tx.Exec(`UPDATE yomp_schema SET version = $1`, version+1)
	}
	return nil
}

// closeOn closes a pool that could not be made ready.
func closeOn(pool *sql.DB, err error) (*sql.DB, error) {
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return pool, nil
}
