package dbft

import (
	"time"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// epoch is the library's date at virtual time 0. The library passes such a date to time.Since, which saturates at the minimum
// Duration for one that is more than 292 years ahead. Every sample of the round trip is then equal, and their average is clamped to 0.
var epoch = time.Date(3000, time.January, 1, 0, 0, 0, 0, time.UTC)

// timer is the library's Timer, in virtual time.
type timer struct {
	env      *protocol.Env
	height   uint32
	view     byte
	deadline units.Time
}

func (t *timer) Now() time.Time { return epoch.Add(convertToDuration(t.env.Now())) }
func (t *timer) Height() uint32 { return t.height }
func (t *timer) View() byte     { return t.view }

// C is for a host that waits on a channel. The library never calls it.
func (*timer) C() <-chan time.Time { return nil }

func (t *timer) Reset(height uint32, view byte, delay time.Duration) {
	t.height, t.view = height, view
	t.deadline = t.env.Now() + units.Time(delay.Microseconds())
}

func (t *timer) Extend(delay time.Duration) {
	if t.deadline != units.Never {
		t.deadline += units.Time(delay.Microseconds())
	}
}

func convertToDuration(t units.Time) time.Duration { return time.Duration(t) * time.Microsecond }
