package trace

import (
	"fmt"
	"regexp"
	"slices"
)

// customTablePattern matches the names that are safe as file names, and that sort as their file names do.
var customTablePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// ListBuiltInTables returns the stored tables of RowTypes.
func ListBuiltInTables() []Table {
	var tables []Table
	for _, row := range RowTypes {
		if table := row.Table(); table != TableUnstored && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

// CheckCustomTable returns an error unless table is a valid name for a table that is defined outside this package.
func CheckCustomTable(table Table) error {
	if !customTablePattern.MatchString(string(table)) {
		return fmt.Errorf("the table name %q must be a lowercase letter followed by at most 63 lowercase letters, digits or _", table)
	}
	if slices.ContainsFunc(RowTypes, func(row Row) bool { return row.Table() == table }) {
		return fmt.Errorf("the table name %q is that of a built-in table", table)
	}
	return nil
}
