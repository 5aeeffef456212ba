package stdio

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// WaitForHangup blocks until no process can read from output, a pipe or a socket, and then returns true. It lets a server stop
// in the middle of a long step when its client is killed. For a regular file it never returns, and if polling fails it returns false.
//
// The end of the input cannot serve that purpose, because a client may write all its requests and close the input before it reads.
func WaitForHangup(output *os.File) bool {
	// Errors and hangups are reported although no event is requested.
	descriptors := []unix.PollFd{{Fd: int32(output.Fd())}}
	const noTimeout = -1
	for {
		_, err := unix.Poll(descriptors, noTimeout)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && descriptors[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}
