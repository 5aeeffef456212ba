package cli

import (
	"context"

	"github.com/wavetank/wavetank/internal/process"
)

// callInterruptibly returns the result of operation, or the cause of the cancellation if ctx is canceled first.
// It is for an operation that takes no context but may block, such as reading a file that is a pipe.
// After a cancellation, the operation's goroutine keeps running until it returns or the process exits.
func callInterruptibly[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	type operationResult struct {
		value T
		err   error
	}
	results := make(chan operationResult, 1)
	go func() {
		defer process.ExitOnPanic()
		value, err := operation()
		results <- operationResult{value: value, err: err}
	}()

	select {
	case result := <-results:
		return result.value, result.err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}
