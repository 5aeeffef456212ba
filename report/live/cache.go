package live

import (
	"sync"
	"time"
)

const (
	// refreshInterval is the minimum lifetime of a cached value.
	refreshInterval = time.Second
	// lifetimePerBuildTime is the minimum ratio of a cached value's lifetime to the time that it took to build.
	// It limits a cache to 5% of one core, which the run would otherwise use.
	lifetimePerBuildTime = 20
)

// expiringCache holds one value that all requests share, so that the cost does not grow with the number of clients.
// The zero value is an empty cache. It is safe for concurrent use.
type expiringCache[T any] struct {
	mutex     sync.Mutex
	value     T
	expiresAt time.Time
}

// getOrBuild returns the cached value. If that has expired, it first replaces it with the result of buildValue.
// An error is not cached.
func (c *expiringCache[T]) getOrBuild(buildValue func() (T, error)) (T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()

	startTime := time.Now()
	if !startTime.After(c.expiresAt) {
		return c.value, nil
	}

	value, err := buildValue()
	if err != nil {
		return value, err
	}
	lifetime := max(refreshInterval, lifetimePerBuildTime*time.Since(startTime))
	c.value = value
	c.expiresAt = startTime.Add(lifetime)
	return value, nil
}

// invalidateValue makes the next call to getOrBuild rebuild the value.
func (c *expiringCache[T]) invalidateValue() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.expiresAt = time.Time{}
}
