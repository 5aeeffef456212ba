package process

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const bytesPerKiB = 1024

// ReadResourceUsage returns the CPU time and the peak resident memory of this process so far.
func ReadResourceUsage() (cpuTime time.Duration, peakMemoryBytes int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on an invalid argument
	cpuTime, peakMemoryBytes = ConvertRusage(&usage)

	// On Linux, Maxrss starts at the resident size of the parent process. VmHWM, in KiB, covers only this process.
	status, _ := os.ReadFile("/proc/self/status")
	if _, fieldValue, found := strings.Cut(string(status), "VmHWM:"); found {
		_, _ = fmt.Sscan(fieldValue, &peakMemoryBytes)
		peakMemoryBytes *= bytesPerKiB
	}
	return cpuTime, peakMemoryBytes
}

// ConvertRusage returns the CPU time, user plus system, and the peak resident memory that usage records.
func ConvertRusage(usage *syscall.Rusage) (cpuTime time.Duration, peakMemoryBytes int64) {
	cpuTime = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())

	// Maxrss is in bytes on macOS, and in KiB on other systems.
	if runtime.GOOS == "darwin" {
		return cpuTime, usage.Maxrss
	}
	return cpuTime, usage.Maxrss * bytesPerKiB
}

// ReadOpenFileLimit returns the maximum number of files that this process may have open.
// The Go runtime has already raised it to the hard limit.
func ReadOpenFileLimit() uint64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only on an invalid argument
	return limit.Cur
}
