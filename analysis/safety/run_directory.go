package safety

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// CheckRunDirectory checks the stored trace of a run that stopped at endTime. It replays the rows in order of time, as the run
// produced them, so that no commit is validated against a later proposal, certificate or committee.
func CheckRunDirectory(directory string, config CheckerConfig, endTime units.Time) (*Report, error) {
	checker := NewChecker(config)
	reader := tableReader{directory: directory}
	reader.readRows(func(row *trace.Block) { checker.Observe(row) })
	reader.readRows(func(row *trace.ViewChange) { checker.Observe(row) })
	if config.Workload.Rate > 0 {
		reader.readRows(func(row *trace.BlockBody) { checker.Observe(row) })
	}

	// These tables are merged with the commits. Rows with equal times keep the order in which they are read here.
	var queue rowQueue
	reader.readRows(func(row *trace.CommitteeChange) { queue.addRow(row.At, row) })
	reader.readRows(func(row *trace.Proposal) { queue.addRow(row.At, row) })
	reader.readRows(func(row *trace.Certificate) { queue.addRow(row.At, row) })
	reader.readRows(func(row *trace.Event) { queue.addRow(row.At, row) })
	queue.sortByTime()
	reader.readRows(func(commit *trace.Commit) {
		queue.replayUntil(commit.At, checker)
		checker.Observe(commit)
	})
	queue.replayUntil(units.Never, checker)

	reader.readRows(func(row *trace.BestChainBlock) { checker.Observe(row) })
	if reader.err != nil {
		return nil, reader.err
	}
	return checker.Finish(endTime), nil
}

// tableReader reads tables of a run directory. It continues after an error, so that err reports every damaged table.
type tableReader struct {
	directory string
	err       error
}

// readRows calls visit with each row of the table that stores rows of type T, and adds any error to r.err.
func (r *tableReader) readRows[T any, P trace.RowPointer[T]](visit func(P)) {
	err := trace.ForEachRow(r.directory, visit)
	r.err = errors.Join(r.err, err)
}

// rowQueue buffers rows of several tables until a replay reaches their times.
type rowQueue struct {
	entries []timedRow
}

// timedRow is an entry of a rowQueue.
type timedRow struct {
	time units.Time
	row  trace.Row
}

func (q *rowQueue) addRow(time units.Time, row trace.Row) {
	q.entries = append(q.entries, timedRow{time: time, row: row})
}

func (q *rowQueue) sortByTime() {
	slices.SortStableFunc(q.entries, func(a, b timedRow) int { return cmp.Compare(a.time, b.time) })
}

// replayUntil removes the rows whose time is at most maxTime from the sorted queue, and passes them to checker.
func (q *rowQueue) replayUntil(maxTime units.Time, checker *Checker) {
	for len(q.entries) > 0 && q.entries[0].time <= maxTime {
		checker.Observe(q.entries[0].row)
		q.entries = q.entries[1:]
	}
}
