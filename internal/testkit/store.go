package testkit

import (
	"database/sql"
	"net/url"
	"os"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver that makes and drops schemas

	"yomp/internal/model"
)

// OnBothStores runs a test on SQLite, for which url is empty, and on PostgreSQL.
func OnBothStores(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres gives a test an empty schema of its own on the server that
// YOMP_TEST_DATABASE_URL names.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("YOMP_TEST_DATABASE_URL")
	if server == "" {
		Missing(t, "no PostgreSQL server: YOMP_TEST_DATABASE_URL is not set")
	}
	location, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + model.NewID()
	execute := func(statement string) {
		db, err := sql.Open("pgx", server)
		if err == nil {
			defer db.Close()
			_, err = db.Exec(statement)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	execute("CREATE SCHEMA " + schema)
	t.Cleanup(func() { execute("DROP SCHEMA " + schema + " CASCADE") })
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// QuickDir is a folder in memory if there is one, for a store that needs no sync.
func QuickDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "yomp-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
