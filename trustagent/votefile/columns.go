package votefile

import (
	"github.com/wavetank/wavetank/internal/table"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// The optional columns of a table.
const (
	ColumnProposer   = "proposer"
	ColumnReproposal = "reproposal"
	ColumnDecision   = "decision"
	ColumnLatency    = "latency"
	ColumnCPU        = "cpu_us"
	ColumnMemory     = "memory_bytes"
)

// The indexes of the schema's fields. Those of loadFields follow them.
const (
	roundField = iota
	validatorField
	verdictField
	proposerField
	reproposalField
	decisionField
	sourceField
	firstLoadField
)

// loadField is a column with a measurement of a validator's load.
type loadField struct {
	// column is the same for the fields that differ only in their unit.
	column string
	names  []string
	// scale converts a value to the unit of [trace.Vote].
	scale    units.Time
	setValue func(vote *trace.Vote, value int64)
}

var loadFields = [...]loadField{
	{column: ColumnLatency, names: []string{"latency_us"}, scale: units.Microsecond, setValue: setLatency},
	{column: ColumnLatency, names: []string{"latency_ms"}, scale: units.Millisecond, setValue: setLatency},
	{column: ColumnLatency, names: []string{"latency_s", "latency"}, scale: units.Second, setValue: setLatency},
	{column: ColumnCPU, names: []string{ColumnCPU}, scale: units.Microsecond, setValue: setCPUTime},
	{column: ColumnMemory, names: []string{ColumnMemory}, scale: 1, setValue: setMemoryBytes},
}

func setLatency(vote *trace.Vote, value int64)     { vote.Latency = units.Time(value) }
func setCPUTime(vote *trace.Vote, value int64)     { vote.CPUTime = units.Time(value) }
func setMemoryBytes(vote *trace.Vote, value int64) { vote.MemoryBytes = value }

func newSchema() *table.Schema {
	fields := []table.Field{
		roundField:      {Names: []string{"round", "height"}},
		validatorField:  {Names: []string{"validator", "node"}, IsFreeText: true},
		verdictField:    {Names: []string{"verdict", "vote"}},
		proposerField:   {Names: []string{ColumnProposer}, IsFreeText: true},
		reproposalField: {Names: []string{ColumnReproposal}},
		decisionField:   {Names: []string{ColumnDecision}},
		sourceField:     {Names: []string{"run_id", "chain_id"}},
	}
	for _, field := range loadFields {
		fields = append(fields, table.Field{Names: field.names})
	}
	return &table.Schema{
		Fields: fields,
		IsComplete: func(layout table.Layout) bool {
			return layout.Has(roundField) && layout.Has(validatorField) && layout.Has(verdictField)
		},
		Hint:     "a table of votes needs round, validator and verdict",
		ListKeys: []string{"votes"},
	}
}
