package process

import (
	"context"
	"time"
)

// gracePeriod is how long one phase of an interrupted run may continue. The phases together must end within a second.
const gracePeriod = 300 * time.Millisecond

// WithGracePeriod returns a context that is canceled shortly after ctx is, or shortly after this call if ctx already is.
// It is for work that an interrupted command should complete if that is quick. The caller must call release.
func WithGracePeriod(ctx context.Context) (graceCtx context.Context, release func() bool) {
	graceCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	return graceCtx, context.AfterFunc(ctx, func() {
		time.AfterFunc(gracePeriod, func() { cancel(context.Cause(ctx)) })
	})
}
