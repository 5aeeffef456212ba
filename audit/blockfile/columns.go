package blockfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

// The indexes of the fields that are read from each record.
const (
	fieldHeight = iota
	fieldTime
	// fieldDate is the time if there is no time column, and completes a time column that has only the time of day.
	fieldDate
	fieldBits
	fieldDifficulty
	fieldMiner
	fieldAlgorithm
	// These three mark the blocks that are not on the best chain.
	fieldOrphan
	fieldMainChain
	fieldStatus
	fieldCount
)

// defaultColumnNames lists the column names of each field in order of preference. The first is the field's own name.
var defaultColumnNames = [fieldCount][]string{
	fieldHeight: {"height", "block_height", "block_number", "number", "block_no", "block", "id"},
	fieldTime: {
		"time", "timestamp", "timestamp_s", "block_timestamp", "time_utc", "timestamp_utc", "unix_time", "unix_timestamp",
		"datetime", "datetime_utc", "block_time",
	},
	fieldDate:       {"date", "date_utc", "block_date"},
	fieldBits:       {"bits", "nbits", "block_bits"},
	fieldDifficulty: {"difficulty", "diff", "block_difficulty"},
	fieldMiner: {
		"miner", "guessed_miner", "pool", "pool_name", "mining_pool", "operator", "mined_by", "relayed_by", "miner.hash", "miner_name",
		"extras.pool.name", "miner_address", "block_miner", "pool_slug", "extras.pool.slug", "found_by", "miner_id", "pool_id",
	},
	fieldAlgorithm: {
		"algorithm", "algo", "pow_algo", "pow_algorithm", "mining_algorithm", "algo_id", "pow_algo_id", "pow_type", "proof_type",
	},
	fieldOrphan:    {"orphan", "is_orphan", "orphaned", "is_orphaned", "orphan_status", "stale", "is_stale", "is_uncle"},
	fieldMainChain: {"main_chain", "is_main_chain", "in_best_chain", "canonical", "is_canonical"},
	fieldStatus:    {"status", "block_status", "confirmations", "type"},
}

// getFieldName returns the field's name in --column and in error messages.
func getFieldName(field int) string { return defaultColumnNames[field][0] }

// newSchema returns the schema of a block list. A field in columnOverrides has only the column name given there,
// and no other field has that name.
func newSchema(columnOverrides map[string]string) (*table.Schema, error) {
	schema := &table.Schema{
		IsComplete: func(layout table.Layout) bool {
			return (layout.Has(fieldTime) || layout.Has(fieldDate)) && (layout.Has(fieldBits) || layout.Has(fieldDifficulty))
		},
		Hint:     "a block list needs a time column, and bits or difficulty; name unusual ones as in --column time=NAME",
		ListKeys: []string{"blocks", "headers", "block_header", "block_headers"},
	}

	overrideNames := table.Row{Cells: slices.Collect(maps.Values(columnOverrides))}
	isOverrideName := func(name string) bool { return overrideNames.FindColumn(name) >= 0 }
	var fieldNames []string
	for field, defaultNames := range defaultColumnNames {
		names := slices.DeleteFunc(slices.Clone(defaultNames), isOverrideName)
		if name, isOverridden := columnOverrides[getFieldName(field)]; isOverridden {
			names = []string{name}
		}
		schema.Fields = append(schema.Fields, table.Field{Names: names, IsFreeText: field == fieldMiner})
		fieldNames = append(fieldNames, getFieldName(field))
	}

	for _, fieldName := range slices.Sorted(maps.Keys(columnOverrides)) {
		if !slices.Contains(fieldNames, fieldName) {
			return nil, fmt.Errorf("there is no field %q; the fields are %s", fieldName, strings.Join(fieldNames, ", "))
		}
	}
	return schema, nil
}
