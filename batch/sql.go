package batch

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry"
)

// Querier is the part of [sql.DB] that [SQL] uses.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Query is the rows that [SQL] reads.
type Query struct {
	// Select is a SELECT statement with no ORDER BY or LIMIT, and Args are its arguments.
	Select string
	Args   []any
	// Key names the result's columns to page by. Together they must be unique, none may
	// be NULL, and an index should cover them. The names go into the SQL as they are.
	Key []string
	// Postgres makes placeholders $1, $2 and so on. Otherwise they are ?, as in MySQL and SQLite.
	Postgres bool
}

// SQL reads a query's rows in order of a key, one short query for each chunk, so
// a step may change the rows that it reads. fields returns where to scan each column of a row.
func SQL[T any](db Querier, query Query, fields func(*T) []any) Reader[T] {
	columns := strings.Join(query.Key, ", ")
	read := func(ctx context.Context, condition string, args []any, limit int) ([]T, []sqlKey, error) {
		rows, err := db.QueryContext(ctx, query.rows(condition, limit), args...)
		if err != nil {
			return nil, nil, err
		}
		defer rows.Close()
		items, keys := make([]T, 0, limit), make([]sqlKey, 0, limit)
		var targets []any
		for rows.Next() {
			items = append(items, *new(T))
			targets = append(targets[:0], fields(&items[len(items)-1])...)
			key := make([]any, len(query.Key))
			for i := range key {
				targets = append(targets, &key[i])
			}
			if err := rows.Scan(targets...); err != nil {
				return nil, nil, fmt.Errorf("scan a row's fields and then its key: %w", err)
			}
			if i := slices.Index(key, nil); i >= 0 {
				return nil, nil, belfry.Permanent(fmt.Errorf("key column %s is NULL in a row; page by columns that are NOT NULL", query.Key[i]))
			}
			keys = append(keys, sqlKey{columns, key})
		}
		return items, keys, rows.Err()
	}
	return ordered(func(ctx context.Context, after *sqlKey, limit int) ([]T, []sqlKey, error) {
		switch {
		case len(query.Key) == 0:
			return nil, nil, belfry.Permanent(errors.New(`the query has no Key; name its unique columns, such as "id"`))
		case after == nil:
			// PostgreSQL sorts NULL last, where no page would reach it.
			if _, _, err := read(ctx, " WHERE "+strings.Join(query.Key, " IS NULL OR ")+" IS NULL", query.Args, 1); err != nil {
				return nil, nil, err
			}
			return read(ctx, "", query.Args, limit)
		case after.Columns != columns:
			return nil, nil, belfry.Permanent(fmt.Errorf("the saved position is in key (%s), and the key is now (%s); %s", after.Columns, columns, wayOut))
		}
		return read(ctx, query.afterKey(), slices.Concat(query.Args, after.Values), limit)
	})
}

// afterKey is the condition for rows after a key, whose values follow the query's own arguments.
func (q Query) afterKey() string {
	marks := slices.Repeat([]string{"?"}, len(q.Key))
	if q.Postgres {
		for i := range marks {
			marks[i] = "$" + strconv.Itoa(len(q.Args)+i+1)
		}
	}
	return fmt.Sprintf(" WHERE (%s) > (%s)", strings.Join(q.Key, ", "), strings.Join(marks, ", "))
}

// rows selects the first rows that meet a condition, each followed by its key.
func (q Query) rows(condition string, limit int) string {
	// SQLite's drivers parse a column that is declared as a time, and would bind it
	// back as other text. An expression comes as it is stored.
	var raw strings.Builder
	for i, column := range q.Key {
		fmt.Fprintf(&raw, ", COALESCE(%s, %[1]s) AS batch_key_%d", column, i)
	}
	selected := strings.TrimRight(q.Select, "; \t\r\n")
	return fmt.Sprintf("SELECT batch_page.*%s FROM (%s\n) AS batch_page%s ORDER BY %s LIMIT %d", &raw, selected, condition, strings.Join(q.Key, ", "), limit)
}

// sqlKey is a row's key, as its driver gave it.
type sqlKey struct {
	Columns string
	Values  []any
}

func (k sqlKey) equal(other sqlKey) bool {
	return slices.EqualFunc(k.Values, other.Values, func(a, b any) bool {
		if a, ok := a.([]byte); ok {
			b, ok := b.([]byte)
			return ok && bytes.Equal(a, b)
		}
		return a == b
	})
}

func (k sqlKey) String() string {
	parts := make([]string, len(k.Values))
	for i, value := range k.Values {
		if data, ok := value.([]byte); ok {
			value = strconv.Quote(string(data))
		}
		parts[i] = fmt.Sprint(value)
	}
	return strings.Join(parts, ", ")
}
