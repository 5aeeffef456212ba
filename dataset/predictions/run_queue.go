package predictions

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/wavetank/wavetank/dataset"
)

var errNoMoreRuns = errors.New("the data set changed while it was being read")

// runQueue reads the runs of a split on demand, for concurrent consumers.
type runQueue struct {
	mutex      sync.Mutex
	readNext   func() (*dataset.Run, bool)
	takenCount int
	// err is the result of the reader, once it has ended.
	err error
	// stop closes the data set's files.
	stop func()
}

func newRunQueue(ctx context.Context, source *dataset.Dataset, split string) *runQueue {
	q := &runQueue{}
	q.readNext, q.stop = iter.Pull(func(yield func(*dataset.Run) bool) {
		q.err = source.ForEachRun(ctx, split, func(run *dataset.Run) error {
			if !yield(run) {
				return context.Canceled
			}
			return nil
		})
	})
	return q
}

// takeRun returns the next run, and its index in the split.
func (q *runQueue) takeRun() (runIndex int, run *dataset.Run, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()

	run, ok := q.readNext()
	if !ok {
		return 0, nil, cmp.Or(q.err, errNoMoreRuns)
	}
	q.takenCount++
	return q.takenCount - 1, run, nil
}
