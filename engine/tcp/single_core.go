package tcp

import (
	"os"
	"runtime"

	"github.com/wavetank/wavetank/engine"
)

// LimitToOneCore sets GOMAXPROCS to 1, and returns a wrapper of startedEngine whose Close restores the default. It changes
// nothing if the GOMAXPROCS environment variable is set. The limit applies to the whole process, which should therefore
// have no other work.
//
// In lock-step, each goroutine mostly waits for the previous one. A second core then adds little speed, and waking it for
// each handoff costs a fifth of the run's CPU time.
func LimitToOneCore(startedEngine engine.Engine) engine.Engine {
	if os.Getenv("GOMAXPROCS") != "" {
		return startedEngine
	}
	runtime.GOMAXPROCS(1)
	return singleCoreEngine{Engine: startedEngine}
}

// singleCoreEngine is an engine that restores the default GOMAXPROCS when it is closed.
type singleCoreEngine struct{ engine.Engine }

// Close implements [engine.Engine].
func (e singleCoreEngine) Close() {
	runtime.SetDefaultGOMAXPROCS()
	e.Engine.Close()
}
