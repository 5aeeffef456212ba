package trace

import (
	"errors"
	"os"
	"syscall"
)

// TryLock takes an exclusive lock on an open file or directory, and reports false if another open file has it.
// The kernel releases the lock when the file is closed or the process exits, so a killed process leaves no stale lock.
func TryLock(file *os.File) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	// Any other error comes from a cluster file system without lock support, on which the caller must still run.
	return !errors.Is(err, syscall.EWOULDBLOCK)
}
