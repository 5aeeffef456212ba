package trace

import (
	"math"
	"path/filepath"

	"github.com/wavetank/wavetank/units"
)

// Table is the name of a JSONL file in a run directory, without its extension.
type Table string

const (
	// TableLabels contains the ground truth. It is stored beside trace/ and is not part of the digest. No agent reads it.
	TableLabels Table = "labels"
	// TableUncountedVotes contains the verdicts that the votes table omits. It only serves to explain a height, so it is also
	// stored beside trace/ and is not part of the digest.
	TableUncountedVotes Table = "uncounted_votes"
	// TableSites contains each node's site. It follows from the scenario alone, so it is also stored beside trace/.
	TableSites Table = "sites"
	// TableUnstored is the table of the reports and commands that are passed between nodes and the orchestrator and never written.
	TableUnstored Table = ""
)

// tableDirectory is the subdirectory of a run directory that contains the tables of the digest.
const tableDirectory = "trace"

// TablePath returns the path of a table in a run directory.
func TablePath(directory string, table Table) string {
	return filepath.Join(directory, table.relativePath())
}

// relativePath returns the slash-separated path of the table relative to the run directory.
func (t Table) relativePath() string {
	if !t.isInDigest() {
		return t.fileName()
	}
	return tableDirectory + "/" + t.fileName()
}

func (t Table) isInDigest() bool {
	return t != TableLabels && t != TableUncountedVotes && t != TableSites
}

func (t Table) fileName() string { return string(t) + ".jsonl" }

// Row is one line of a table. It is a pointer to a flat struct, whose fields have JSON tags if the table is stored.
// A row must not be modified after it is emitted.
type Row interface {
	// Table returns the table that rows of this type belong to. It does not depend on the row's fields.
	Table() Table
}

// RowPointer constrains a type parameter to *T, where *T is a [Row].
type RowPointer[T any] interface {
	*T
	Row
}

// RowTypes contains one zero row of each type, for code that must enumerate the types.
var RowTypes []Row

// registerRowTypes adds rows to RowTypes. Each file that defines row types calls it from init.
func registerRowTypes(rows ...Row) { RowTypes = append(RowTypes, rows...) }

// Entry is a row with the time at which it was emitted and the node that emitted it.
type Entry struct {
	At   units.Time
	Node units.Node
	Row  Row
}

// Batch contains the rows that a set of nodes emitted in one interval.
// Each slice is sorted by time, then by node, and then in order of emission.
type Batch struct {
	Entries []Entry
	// Arrivals are separate from Entries because they are numerous: there is one per block and node, even if the table is not stored.
	Arrivals []Arrival
}

// FiniteOrNil returns a pointer to value, or nil if value is NaN or infinite. JSON has no such numbers, and encodes nil as null.
func FiniteOrNil(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
