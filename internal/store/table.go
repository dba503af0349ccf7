package store

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Table maps a struct to rows by its db tags. The first tagged field is the key.
// Structs, slices, maps and pointers are stored as JSON, and their zero values as "".
type Table[T any] struct {
	Name string

	once                      sync.Once
	fields                    []int
	selects, inserts, updates string
}

func (t *Table[T]) describe() {
	t.once.Do(func() {
		var columns, marks, sets []string
		row := reflect.TypeFor[T]()
		for i := range row.NumField() {
			if column := row.Field(i).Tag.Get("db"); column != "" {
				t.fields = append(t.fields, i)
				mark := fmt.Sprintf("$%d", len(t.fields))
				columns, marks, sets = append(columns, column), append(marks, mark), append(sets, column+" = "+mark)
			}
		}
		t.selects = "SELECT " + strings.Join(columns, ", ") + " FROM " + t.Name + " "
		t.inserts = "INSERT INTO " + t.Name + " (" + strings.Join(columns, ", ") + ") VALUES (" + strings.Join(marks, ", ") + ")"
		t.updates = "UPDATE " + t.Name + " SET " + strings.Join(sets[1:], ", ") + " WHERE " + sets[0]
	})
}

// All reads the rows that a clause such as "WHERE a = $1 ORDER BY b" selects.
func (t *Table[T]) All(tx *Tx, clause string, args ...any) []*T {
	t.describe()
	var row T
	fields := reflect.ValueOf(&row).Elem()
	dest := make([]any, len(t.fields))
	for i, index := range t.fields {
		if field := fields.Field(index); isDocument(field) {
			dest[i] = document{field}
		} else {
			dest[i] = field.Addr().Interface()
		}
	}
	all := []*T{}
	tx.Each(t.selects+clause, args, dest, func() { all = append(all, new(row)) })
	return all
}

// First is the first row that a clause selects, or nil.
func (t *Table[T]) First(tx *Tx, clause string, args ...any) *T {
	if all := t.All(tx, clause+" LIMIT 1", args...); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Must reads a row that another refers to. Its absence fails the transaction.
func (t *Table[T]) Must(tx *Tx, clause string, args ...any) *T {
	if row := t.First(tx, clause, args...); row != nil {
		return row
	}
	tx.Fail(fmt.Errorf("%w: %s has no row for %v", errDamaged, t.Name, args))
	return new(T)
}

// Insert adds a row.
func (t *Table[T]) Insert(tx *Tx, row *T) {
	t.describe()
	tx.Exec(t.inserts, t.values(tx, row)...)
}

// Update rewrites a row.
func (t *Table[T]) Update(tx *Tx, row *T) {
	t.describe()
	tx.Exec(t.updates, t.values(tx, row)...)
}

func (t *Table[T]) values(tx *Tx, row *T) []any {
	fields := reflect.ValueOf(row).Elem()
	values := make([]any, len(t.fields))
	for i, index := range t.fields {
		switch field := fields.Field(index); {
		case field.Kind() == reflect.Bool && field.Bool():
			values[i] = int64(1)
		case field.Kind() == reflect.Bool:
			values[i] = int64(0)
		case field.Kind() == reflect.String:
			// Programs' output and file names end up here, and PostgreSQL takes only clean text.
			values[i] = strings.ReplaceAll(strings.ToValidUTF8(field.String(), "\uFFFD"), "\x00", "")
		case !isDocument(field):
			values[i] = field.Interface()
		case field.IsZero():
			values[i] = ""
		default:
			text, err := json.Marshal(field.Interface())
			tx.Fail(err)
			values[i] = string(text)
		}
	}
	return values
}

func isDocument(field reflect.Value) bool {
	kind := field.Kind()
	return kind == reflect.Struct || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer
}

// document scans JSON into a field.
type document struct{ field reflect.Value }

func (d document) Scan(value any) error {
	d.field.SetZero()
	text, _ := value.(string)
	if text == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(text), d.field.Addr().Interface()); err != nil {
		return fmt.Errorf("%w: %s", errDamaged, err.Error())
	}
	return nil
}
