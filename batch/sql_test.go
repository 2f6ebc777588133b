package batch_test

import (
	"context"
	"database/sql"
	"math"
	"strings"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/batch"
)

func column[T any](v *T) []any { return []any{v} }

func TestSQLPagesByAnyKey(t *testing.T) {
	for name, tt := range map[string]struct{ columns, rows string }{
		"64-bit":    {"a INTEGER, b INT", "(3, 9007199254740993, 0), (1, -9223372036854775808, 0), (2, 9007199254740992, 0), (4, 9223372036854775807, 0)"},
		"composite": {"a TEXT, b INT", "(4, 'é', 1), (3, 'a', 9007199254740993), (2, 'a', 9007199254740992), (1, '', 5)"},
		"blob":      {"a BLOB, b REAL", "(1, x'00', 0.1), (2, x'00', 0.30000000000000004), (3, x'fe', 0), (4, x'ff', 0)"},
		"time":      {"a DATETIME, b INT", "(1, '2030-01-01T00:00:00Z', 1), (2, '2030-01-01T00:00:00Z', 2), (3, '2030-01-01T00:00:01Z', 1), (4, '2030-01-02', 1)"},
	} {
		t.Run(name, func(t *testing.T) {
			db := database(t, "CREATE TABLE t (n INT, "+tt.columns+"); INSERT INTO t VALUES "+tt.rows)
			fields := func(n *int) []any { return []any{n, new(any), new(any)} }
			query := batch.Query{Select: "SELECT n, a, b FROM t WHERE n < ? OR n = ? -- A comment.\n;", Args: []any{4, 4}, Key: []string{"a", "b"}}
			wantItems(t, batch.SQL(db, query, fields), 1, 2, 3, 4)

			query.Select, query.Args, query.Postgres = "SELECT n, a, b FROM t WHERE n < $1", []any{math.MaxInt32}, true
			wantItems(t, batch.SQL(db, query, fields), 1, 2, 3, 4)
		})
	}
}

func TestSQLRefusesAKeyThatWouldLoseRows(t *testing.T) {
	db := database(t, "CREATE TABLE t (twice INT, gap INT); INSERT INTO t VALUES (1, 1), (2, NULL), (2, 3)")
	by := func(selected string, key ...string) batch.Reader[any] {
		return batch.SQL(db, batch.Query{Select: "SELECT " + selected + " FROM t", Key: key}, column[any])
	}
	wantRefused(t, by("twice", "twice"), "two items have the key 2")
	wantRefused(t, by("gap", "gap"), "key column gap is NULL")
	wantRefused(t, by("gap"), "the query has no Key")
	wantRefused(t, by("gap", "id"), "no such column: id")
}

// nullsLast sorts as PostgreSQL does.
type nullsLast struct{ *sql.DB }

func (db nullsLast) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return db.DB.QueryContext(ctx, strings.Replace(query, "ORDER BY id", "ORDER BY id NULLS LAST", 1), args...)
}

func TestSQLRefusesANullKeyThatNoPageWouldReach(t *testing.T) {
	db := nullsLast{database(t, "CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2), (3), (NULL)")}
	wantRefused(t, batch.SQL(db, batch.Query{Select: "SELECT id FROM t", Key: []string{"id"}}, column[any]), "key column id is NULL")
}

func TestSQLRefusesToResumeInAnotherKey(t *testing.T) {
	db := database(t, "CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 2), (2, 1)")
	by := func(key string) flow {
		reader := batch.SQL(db, batch.Query{Select: "SELECT a, b FROM t", Key: []string{key}}, func(a *int) []any { return []any{a, new(any)} })
		return batch.First("rows", batch.Each(reading(reader), func(context.Context, *run, int) error { return nil }, batch.Size(1)))
	}
	kit := deploy(t, by("a"))
	kit.CrashAfterCheckpoint(1)
	id := kit.Enqueue("job", nil).ID
	kit.Redeploy(batch.Define("job", by("b")))
	wantState(t, kit.Wait(id), belfry.Failed, "the saved position is in key (a), and the key is now (b)")
}
