package recovery

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Call returns the result of function. If function panics, the error has the panic's value and source location.
func Call(function func() error) (err error) {
	defer func() {
		panicValue := recover()
		if panicValue != nil {
			err = ConvertPanic(panicValue)
		}
	}()
	return function()
}

// ConvertPanic returns an error with panicValue, the location of the panic and those of its callers. The deferred function that
// recovered panicValue must call it, because it reads the stack.
func ConvertPanic(panicValue any) error {
	locations := listPanicLocations()
	return fmt.Errorf("panic at %s: %v (called from %s)", locations[0], panicValue, strings.Join(locations[1:], ", "))
}

// listPanicLocations returns FILE:LINE of the innermost frames of the panic in progress that are outside the Go runtime.
func listPanicLocations() []string {
	const maxLocationCount = 4
	var programCounters [64]uintptr
	frameCount := runtime.Callers(0, programCounters[:])
	frames := runtime.CallersFrames(programCounters[:frameCount])

	var locations []string
	for isBelowPanic, hasMore := false, true; hasMore && len(locations) < maxLocationCount; {
		var frame runtime.Frame
		frame, hasMore = frames.Next()
		isInRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/runtime/")
		if isBelowPanic && !isInRuntime {
			locations = append(locations, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line))
		}
		isBelowPanic = isBelowPanic || frame.Function == "runtime.gopanic"
	}
	return locations
}
