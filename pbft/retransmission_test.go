package pbft

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/units"
)

const testMaxResendInterval = units.Minute

// newStalledCluster returns four replicas of which n2 and n3 are crashed, after they have run for stallDuration.
// resendCount is the number of times that n0 has retransmitted to n1.
func newStalledCluster(stallDuration units.Time) (cluster *testCluster, resendCount int) {
	cluster = newTestCluster(4, 1, Config{MaxResendInterval: testMaxResendInterval})
	cluster.isCrashed[2] = true
	cluster.isCrashed[3] = true
	cluster.shouldDrop = func(sent frame) bool {
		if _, isResend := sent.message.(*Resend); isResend && sent.sender == 0 && sent.receiver == 1 {
			resendCount++
		}
		return false
	}

	cluster.startReplicas()
	cluster.runUntilTime(stallDuration)
	return cluster, resendCount
}

func TestResendCountOfStalledReplicaMatchesEstimate(t *testing.T) {
	for _, stallDuration := range []units.Time{10 * units.Second, 5 * units.Minute, units.Day} {
		cluster, actual := newStalledCluster(stallDuration)
		expected := cluster.keyring.EstimateResendCount(stallDuration)
		if math.Abs(float64(actual)-expected) > 5 {
			t.Errorf("resends in %s = %d, expected %.0f within 5", stallDuration, actual, expected)
		}
	}
}

func TestRestartedQuorumCommitsWithoutWaitingForBackoff(t *testing.T) {
	cluster, _ := newStalledCluster(units.Day)
	cluster.restartReplica(2, units.Second)
	cluster.restartReplica(3, 0)

	cluster.runUntilTime(cluster.now)
	for node, replica := range cluster.replicas {
		if actual := replica.Round().Height; actual != 2 {
			t.Errorf("n%d is at height %d before any timer has expired, expected 2", node, actual)
		}
	}
}

func TestBackoffDelaysRecoveryByBoundedShareOfStall(t *testing.T) {
	for _, stallDuration := range []units.Time{units.Minute, 10 * units.Minute, units.Day} {
		cluster := newTestCluster(4, 1, Config{MaxResendInterval: testMaxResendInterval})
		cluster.shouldDrop = func(frame) bool { return true }
		cluster.startReplicas()
		cluster.runUntilTime(stallDuration)

		cluster.shouldDrop = nil
		maxDelay := min(stallDuration/backoffDivisor, testMaxResendInterval)
		cluster.runUntilTime(stallDuration + maxDelay)
		if actual := cluster.replicas[0].Round().Height; actual != 2 {
			t.Errorf("height = %d at %s after a partition of %s, expected 2", actual, maxDelay, stallDuration)
		}
	}
}
