package live

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/trace"
)

const metricNamePrefix = "wavetank_"

// statusRunning is the value of Server.finalStatus until the run ends.
const statusRunning analysis.Status = ""

// labelByStatus contains the label values of the status metric.
var labelByStatus = map[analysis.Status]string{
	statusRunning:          "running",
	analysis.StatusPassed:  "passed",
	analysis.StatusFailed:  "failed",
	analysis.StatusInvalid: "invalid",
}

// metricsSnapshot contains the values of all metrics at one time.
type metricsSnapshot struct {
	report.RunSnapshot
	status analysis.Status
}

// getMetricsSnapshot returns the current metrics from the cache.
func (s *Server) getMetricsSnapshot() metricsSnapshot {
	snapshot, _ := s.metricsCache.getOrBuild(func() (metricsSnapshot, error) {
		s.collectorMutex.Lock()
		defer s.collectorMutex.Unlock()
		return metricsSnapshot{RunSnapshot: s.collector.TakeSnapshot(s.collectedProgress), status: s.finalStatus}, nil
	})
	return snapshot
}

// prometheusCollector computes the metrics when they are scraped, so they add no work to the run's goroutine.
type prometheusCollector struct {
	server *Server
}

// Describe implements [prometheus.Collector]. It sends no descriptors, which makes the collector unchecked and allows
// the set of metrics to change during the run.
func (prometheusCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c prometheusCollector) Collect(metrics chan<- prometheus.Metric) {
	snapshot := c.server.getMetricsSnapshot()

	for status, label := range labelByStatus {
		value := 0.0
		if status == snapshot.status {
			value = 1
		}
		metrics <- newGauge("status", "1 for the run's status, and 0 for the others.", value, prometheus.Labels{"status": label})
	}
	metrics <- newGauge("progress_ratio", "The completed fraction of the run, from 0 to 1.", snapshot.Fraction, nil)
	metrics <- newGauge("virtual_time_seconds", "Virtual time since the start.", snapshot.Now.Seconds(), nil)

	metrics <- newGauge("chain_height", "The greatest height that an honest node has reached.", float64(snapshot.Height), nil)
	metrics <- newCounter("blocks_mined_total", "Blocks mined, including stale blocks.", snapshot.MinedBlockCount, nil)
	if difficulty := snapshot.TipDifficulty; difficulty != nil {
		metrics <- newGauge("difficulty", "The difficulty of the observer's tip, where the genesis block's is 1.", *difficulty, nil)
	}

	roundCountByDecision := map[string]int{
		trace.Accept:  snapshot.AcceptedRoundCount,
		trace.Reject:  snapshot.RejectedRoundCount,
		trace.Timeout: snapshot.TimedOutRoundCount,
	}
	for decision, roundCount := range roundCountByDecision {
		metrics <- newCounter("rounds_total", "PBFT rounds decided.", roundCount, prometheus.Labels{"decision": decision})
	}
	metrics <- newGauge("committed_height", "The greatest height that a PBFT round has accepted.", float64(snapshot.CommittedHeight), nil)

	metrics <- newGauge("peers_cut_off", "Nodes that a fault has crashed or partitioned off.", float64(snapshot.IsolatedNodeCount), nil)
	metrics <- newGauge("flagged_operators", "Operators that the defense currently flags.", float64(snapshot.FlaggedOperatorCount), nil)
	for node, score := range snapshot.TrustScoreByNode {
		metrics <- newGauge("trust_score", "A validator's trust score, from 0 to 100.", score, prometheus.Labels{"node": node.String()})
	}
}

func newGauge(name, help string, value float64, labels prometheus.Labels) prometheus.Metric {
	descriptor := prometheus.NewDesc(metricNamePrefix+name, help, nil, labels)
	return prometheus.MustNewConstMetric(descriptor, prometheus.GaugeValue, value)
}

func newCounter(name, help string, count int, labels prometheus.Labels) prometheus.Metric {
	descriptor := prometheus.NewDesc(metricNamePrefix+name, help, nil, labels)
	return prometheus.MustNewConstMetric(descriptor, prometheus.CounterValue, float64(count))
}
