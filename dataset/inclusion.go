package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/trace"
)

// The values of [Options.Include] that name neither a table nor a column.
const (
	includeAll            = "all"
	includeWithheldBlocks = "withheld_blocks"
)

// Omission is a table, a column or a kind of row that is exported only on request.
type Omission struct {
	// Name is the value of [Options.Include] that requests it.
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// listOmissions returns all that is omitted by default from runs that have customTables.
func listOmissions(customTables []trace.Table) []Omission {
	omissions := []Omission{{Name: includeWithheldBlocks, Reason: "no honest node received them"}}
	for _, table := range featureTables {
		if table.hiddenReason != "" {
			omissions = append(omissions, Omission{Name: string(table.name), Reason: table.hiddenReason})
		}
		for _, column := range table.columns {
			if column.hiddenReason != "" {
				omissions = append(omissions, Omission{Name: table.qualifyColumn(column), Reason: column.hiddenReason})
			}
		}
	}
	for _, table := range customTables {
		omissions = append(omissions, Omission{Name: string(table), Reason: "its columns are unknown, so it may contain private state"})
	}
	return omissions
}

// qualifyColumn returns the name of a column in the form TABLE.COLUMN.
func (t featureTable) qualifyColumn(column column) string { return string(t.name) + "." + column.name }

// inclusion contains the values of [Options.Include].
type inclusion []string

func (i inclusion) contains(name string) bool {
	return slices.Contains(i, name) || slices.Contains(i, includeAll)
}

// validateNames returns an error if a value is not the name of one of omissions.
func (i inclusion) validateNames(omissions []Omission) error {
	validNames := []string{includeAll}
	for _, omission := range omissions {
		validNames = append(validNames, omission.Name)
	}
	for _, name := range i {
		if !slices.Contains(validNames, name) {
			return fmt.Errorf("--include %q names nothing that is omitted by default; choose from %s", name, strings.Join(validNames, ", "))
		}
	}
	return nil
}

// selectFeatureTables returns the tables to export, each with only the columns to export.
func (i inclusion) selectFeatureTables() []featureTable {
	var tables []featureTable
	for _, table := range featureTables {
		if table.hiddenReason != "" && !i.contains(string(table.name)) {
			continue
		}
		isOmitted := func(column column) bool { return column.hiddenReason != "" && !i.contains(table.qualifyColumn(column)) }
		table.columns = slices.DeleteFunc(slices.Clone(table.columns), isOmitted)
		tables = append(tables, table)
	}
	return tables
}
