package parallel

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCollectKeepsJobOrderWhenJobsFinishInReverse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobCount = 4
		var actualProgress []int
		pool := Pool{
			WorkerCount: jobCount,
			OnProgress:  func(completedCount, _ int) { actualProgress = append(actualProgress, completedCount) },
		}

		actualResults, err := Collect(t.Context(), pool, jobCount, func(_ context.Context, jobIndex int) (int, error) {
			time.Sleep(time.Duration(jobCount-jobIndex) * time.Second) // on synctest's fake clock
			return jobIndex * jobIndex, nil
		})
		if err != nil {
			t.Fatal(err)
		}

		if expected := []int{0, 1, 4, 9}; !slices.Equal(actualResults, expected) {
			t.Errorf("results = %v, expected %v", actualResults, expected)
		}
		if expected := []int{1, 2, 3, 4}; !slices.Equal(actualProgress, expected) {
			t.Errorf("progress = %v, expected %v", actualProgress, expected)
		}
	})
}

func TestCollectBoundsRunningJobsAndPendingResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workerCount, jobCount = 3, 1000
		var startedCount atomic.Int64
		firstJobUnblocked := make(chan struct{})
		otherJobsUnblocked := make(chan struct{})
		runJob := func(_ context.Context, jobIndex int) (int, error) {
			startedCount.Add(1)
			if jobIndex == 0 {
				<-firstJobUnblocked
			}
			<-otherJobsUnblocked
			return jobIndex, nil
		}

		var collector sync.WaitGroup
		collector.Go(func() {
			if _, err := Collect(t.Context(), Pool{WorkerCount: workerCount}, jobCount, runJob); err != nil {
				t.Error(err)
			}
		})
		synctest.Wait()
		if actual := startedCount.Load(); actual != workerCount {
			t.Errorf("%d jobs run concurrently, expected %d", actual, workerCount)
		}

		close(otherJobsUnblocked)
		synctest.Wait()
		const expectedPendingCount = workerCount * maxPendingResultsPerWorker
		if actual := startedCount.Load() - 1; actual != expectedPendingCount {
			t.Errorf("%d results are pending behind the blocked job, expected %d", actual, expectedPendingCount)
		}

		close(firstJobUnblocked)
		collector.Wait()
		if actual := startedCount.Load(); actual != jobCount {
			t.Errorf("%d jobs ran, expected %d", actual, jobCount)
		}
	})
}

func TestCollectCancelsOtherJobsAfterError(t *testing.T) {
	// If the other jobs are not canceled, synctest reports a deadlock immediately.
	synctest.Test(t, func(t *testing.T) {
		errJobFailed := errors.New("job failed")
		_, err := Collect(t.Context(), Pool{WorkerCount: 2}, 1000, func(ctx context.Context, jobIndex int) (int, error) {
			if jobIndex == 1 {
				return 0, errJobFailed
			}
			<-ctx.Done()
			return 0, nil
		})
		if !errors.Is(err, errJobFailed) {
			t.Fatalf("error = %v, expected %v", err, errJobFailed)
		}
	})
}

func TestStreamDiscardsResultsOfCanceledJobs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	runJob := func(context.Context, int) (int, error) {
		cancel()
		return 0, nil
	}
	consumeResult := func(jobIndex, _ int) error {
		t.Errorf("the result of job %d was consumed, expected none", jobIndex)
		return nil
	}

	err := Stream(ctx, Pool{WorkerCount: 1}, 10, runJob, consumeResult)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("error = %v, expected %v", err, context.Canceled)
	}
}
