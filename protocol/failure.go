package protocol

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/recovery"
)

// contractError is the value of a panic that ends a step in which a node has broken a rule of this package.
type contractError struct{ error }

// abortStep ends the current step, and the run, with a formatted error.
func abortStep(format string, args ...any) { panic(contractError{fmt.Errorf(format, args...)}) }

// DescribePanic returns the error for a panic of the protocol name. circumstances is a phrase such as "in n3 at 2s".
// The deferred function that recovered panicValue must call it, because it reads the location of the panic from the stack.
func DescribePanic(name, circumstances string, panicValue any) error {
	cause := recovery.ConvertPanic(panicValue)
	if err, ok := panicValue.(contractError); ok {
		cause = err.error
	}
	return fmt.Errorf("the protocol %s failed %s: %w", name, circumstances, cause)
}
