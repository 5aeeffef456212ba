package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/wavetank/wavetank/internal/process"
)

// maxPendingResultsPerWorker bounds how many results, per worker, can be buffered behind a slow job.
const maxPendingResultsPerWorker = 64

// Pool configures the execution of a list of jobs. None of its fields affects a result.
type Pool struct {
	// WorkerCount is the maximum number of jobs that run concurrently. 0 means GOMAXPROCS.
	WorkerCount int
	// OnProgress, if not nil, is called after each result is consumed. Calls are never concurrent.
	OnProgress func(completedCount, jobCount int)
}

// resolveWorkerCount returns the number of workers to use for jobCount jobs.
func (p Pool) resolveWorkerCount(jobCount int) int {
	workerCount := p.WorkerCount
	if workerCount <= 0 {
		workerCount = runtime.GOMAXPROCS(0)
	}
	return min(workerCount, jobCount)
}

// Stream calls runJob concurrently for each index from 0 to jobCount-1, and calls consumeResult with each result, in
// index order and from a single goroutine. Its memory use does not grow with jobCount.
//
// Stream stops at the first error or when ctx is canceled, and returns after all running jobs have returned.
// consumeResult never receives the result of a canceled job, because that result may be incomplete.
func Stream[T any](
	ctx context.Context,
	pool Pool,
	jobCount int,
	runJob func(ctx context.Context, jobIndex int) (T, error),
	consumeResult func(jobIndex int, result T) error,
) error {
	workerCount := pool.resolveWorkerCount(jobCount)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workerCount + 1) // the consumer needs a goroutine too

	// A future is a channel that receives the result of one job. The queue keeps the futures in index order, and its
	// capacity limits how far the workers can run ahead of the consumer.
	futures := make(chan chan T, workerCount*maxPendingResultsPerWorker)
	group.Go(func() error {
		defer process.ExitOnPanic()
		return consumeInOrder(ctx, pool, jobCount, futures, consumeResult)
	})

	for jobIndex := 0; jobIndex < jobCount && ctx.Err() == nil; jobIndex++ {
		future := make(chan T, 1)
		select {
		case <-ctx.Done():
		case futures <- future:
			group.Go(func() error {
				defer process.ExitOnPanic()
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				result, err := runJob(ctx, jobIndex)
				if err != nil {
					return err
				}
				future <- result
				return nil
			})
		}
	}
	return group.Wait()
}

// consumeInOrder waits for each of jobCount futures in turn, passes its result to consumeResult and reports progress.
func consumeInOrder[T any](ctx context.Context, pool Pool, jobCount int, futures <-chan chan T, consumeResult func(int, T) error) error {
	for jobIndex := range jobCount {
		future, err := receiveUnlessCanceled(ctx, futures)
		if err != nil {
			return err
		}
		result, err := receiveUnlessCanceled(ctx, future)
		if err != nil {
			return err
		}

		if err := consumeResult(jobIndex, result); err != nil {
			return err
		}
		if pool.OnProgress != nil {
			pool.OnProgress(jobIndex+1, jobCount)
		}
	}
	return nil
}

// receiveUnlessCanceled waits for a value from channel. If ctx is canceled, it returns the cause, even if a value is ready.
func receiveUnlessCanceled[T any](ctx context.Context, channel <-chan T) (T, error) {
	var value T
	select {
	case value = <-channel:
	case <-ctx.Done():
	}
	return value, context.Cause(ctx)
}

// Collect runs the jobs as [Stream] does, and returns all results, indexed by job.
func Collect[T any](ctx context.Context, pool Pool, jobCount int, runJob func(ctx context.Context, jobIndex int) (T, error)) ([]T, error) {
	results := make([]T, jobCount)
	err := Stream(ctx, pool, jobCount, runJob, func(jobIndex int, result T) error {
		results[jobIndex] = result
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}
