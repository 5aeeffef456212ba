package report_test

import (
	"slices"
	"strings"
	"testing"

	_ "github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/report/figure"
)

func TestRegisteredProtocolPageShowsCommitsAndLongWaits(t *testing.T) {
	// A slot takes 500 ms, and the one in four that n1 leads fails while it is crashed.
	page := loadPageOfRun(t, `{consensus: slots, cpu: none, nodes: 4, duration: 20s, network: {latency: {kind: constant, delay: 100ms}},
  faults: [{kind: crash, nodes: n1, at: 10s}]}`)

	if expected := "The protocol slots committed 35 heights, with no safety violation."; !strings.HasPrefix(page.Verdict, expected) {
		t.Errorf("verdict = %q, expected it to start with %q", page.Verdict, expected)
	}
	var cellCounts []int
	for _, lane := range requireFigureChart[*figure.LaneChart](t, page, "waits").Lanes {
		cellCounts = append(cellCounts, len(lane.Cells))
	}
	if expected := []int{0, 1, 0, 0}; !slices.Equal(cellCounts, expected) {
		t.Errorf("long waits by member = %v, expected %v", cellCounts, expected)
	}
}
