package process

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
)

// PanicExitCode is the exit code after a panic. The Go runtime would exit with 2, which wavetank reserves for bad input.
const PanicExitCode = 3

// PrintPanic writes panicValue and the stack of the current goroutine to output. Only a deferred call during the panic has the
// stack of its origin.
func PrintPanic(output io.Writer, panicValue any) {
	fmt.Fprintf(output, "panic: %v\n\n%s", panicValue, debug.Stack())
}

// ExitOnPanic ends the process with [PanicExitCode] if the goroutine is panicking. A goroutine defers it when it starts.
func ExitOnPanic() {
	if panicValue := recover(); panicValue != nil {
		PrintPanic(os.Stderr, panicValue)
		os.Exit(PanicExitCode)
	}
}
