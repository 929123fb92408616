package mysql

import (
	"strings"

	"github.com/keelson-config/keelson/engines/internal/remote"
	"github.com/keelson-config/keelson/engines/sql"
)

// statementSize is the most bytes that the server takes in one statement.
type statementSize int

// pathsAtOnce is below the length at which MariaDB turns a list into a subquery.
const pathsAtOnce = 990

// fitting returns how many of the first items go in one statement. Escaping may double each.
func fitting[T any](room statementSize, items []T, sizeOf func(T) int) (count int) {
	const statementText, itemText = 256, 128
	left := int(room) - statementText
	for count < len(items) {
		if left -= 2*sizeOf(items[count]) + itemText; left < 0 {
			break
		}
		count++
	}
	return count
}

// remove forces the use of the primary key, because a scan of the table would wait for other nodes' locks.
func (room statementSize) remove(exec sql.Exec, node string, paths [][]byte) (err error) {
	for err == nil && len(paths) > 0 {
		count := fitting(room, paths[:min(len(paths), pathsAtOnce)], func(path []byte) int { return len(path) })
		arguments := []any{node}
		for _, path := range paths[:count] {
			arguments = append(arguments, path)
		}
		paths = paths[count:]
		err = exec("DELETE keelson_rows FROM keelson_rows FORCE INDEX (PRIMARY) WHERE node = ? AND path IN ("+
			strings.Repeat(",?", count)[1:]+")", arguments...)
	}
	return err
}

func (room statementSize) add(exec sql.Exec, node string, rows []remote.Row) (err error) {
	for err == nil && len(rows) > 0 {
		count := fitting(room, rows, func(row remote.Row) int { return len(row.Path) + len(row.Bytes) })
		arguments := make([]any, 0, 4*count)
		for _, row := range rows[:count] {
			arguments = append(arguments, node, row.Path, row.Part, row.Bytes)
		}
		rows = rows[count:]
		err = exec("INSERT INTO keelson_rows (node, path, part, bytes) VALUES "+
			strings.Repeat(",(?,?,?,?)", count)[1:], arguments...)
	}
	return err
}
